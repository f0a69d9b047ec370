"""Find labelled photos in folders, ZIP files and CSV files, without decoding any."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leaflens.datasets.listing import printable
from leaflens.datasets.names import name_key, part_named
from leaflens.datasets.photos import Dataset, LabelledPhoto, Skipped
from leaflens.datasets.sources import read_source
from leaflens.errors import DataError
from leaflens.paths import StrPath, one_or_many


def find_dataset(sources: StrPath | Sequence[StrPath]) -> Dataset:
    """Merge the sources by class name, or raise `DataError` if one has no labelled photo."""
    if not sources:
        raise DataError("No data was given: name a folder, a ZIP file or a CSV file.")
    found = {path: read_source(path) for path in dict.fromkeys(map(Path, one_or_many(sources)))}
    dataset = Dataset(
        [photo for one in found.values() for photo in one.photos],
        [skipped for one in found.values() for skipped in one.skipped],
        [note for one in found.values() for note in one.notes],
    )
    return _list_each_once(_merge_spellings(_join_named_parts(dataset, list(found))))


def _join_named_parts(dataset: Dataset, paths: list[Path]) -> Dataset:
    """Take `photos/train photos/test` as one ready-made split, so as not to train on the test."""
    parts = {path: part for path in paths if (part := part_named(path.stem))}
    if "train" not in parts.values() or len(set(parts.values())) < 2:
        return dataset
    path_of = {printable(path): path for path in parts}
    photos = [
        replace(photo, part=photo.part or parts[path], source=printable(path.parent))
        if (path := path_of.get(photo.source))
        else photo
        for photo in dataset.photos
    ]
    note = f"By their names, these are the parts of a ready-made split: {', '.join(path_of)}."
    return Dataset(photos, dataset.skipped, [*dataset.notes, note])


def _merge_spellings(dataset: Dataset) -> Dataset:
    """Give `Rust` and `rust` one label: the spelling that most photos have."""
    counts = Counter(photo.label for photo in dataset.photos)
    spellings = defaultdict(list)
    for label in sorted(counts, key=lambda label: (counts[label], label), reverse=True):
        spellings[name_key(label)].append(label)
    chosen = {label: labels[0] for labels in spellings.values() for label in labels}
    notes = [
        f"{' and '.join(labels)} are taken as one class, {labels[0]}."
        for labels in spellings.values()
        if len(labels) > 1
    ]
    photos = [replace(photo, label=chosen[photo.label]) for photo in dataset.photos]
    return Dataset(photos, dataset.skipped, dataset.notes + notes)


def _list_each_once(dataset: Dataset) -> Dataset:
    """Sources can overlap, and a table can repeat a row."""
    mentions: dict[str, list[LabelledPhoto]] = defaultdict(list)
    for photo in dataset.photos:
        mentions[photo.name].append(photo)
    photos, skipped = [], list(dataset.skipped)
    for name, same in mentions.items():
        if len(labels := {photo.label for photo in same}) > 1:
            skipped.append(Skipped(name, f"It has several labels: {', '.join(sorted(labels))}."))
        elif len(groups := {photo.group for photo in same if photo.group}) > 1:
            skipped.append(Skipped(name, f"It is in several groups: {', '.join(sorted(groups))}."))
        else:
            held_out = max(same, key=lambda p: (p.part == "test", p.part == "validation"))
            photos.append(replace(held_out, group=min(groups, default=None)))
    if not photos:
        raise DataError(f"No photo has one label. {skipped[-1].name}: {skipped[-1].reason}")
    repeated = sum(len(mentions[photo.name]) > 1 for photo in photos)
    notes = [f"Photos that are listed more than once count once: {repeated}."] if repeated else []
    return Dataset(photos, skipped, dataset.notes + notes)
