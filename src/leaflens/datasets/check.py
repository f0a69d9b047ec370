"""Look over labelled photos for faults that would spoil a model or its scores."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import leaflens
from leaflens.datasets.background import inspect_backgrounds
from leaflens.datasets.duplicates import find_copies
from leaflens.datasets.embedding import embed_photos
from leaflens.datasets.find import find_dataset
from leaflens.datasets.findings import (
    CheckReport,
    Copy,
    DividedGroup,
    DoubtfulLabel,
    Duplicates,
    Imbalance,
)
from leaflens.datasets.fingerprints import Fingerprints, take_fingerprints
from leaflens.datasets.names import name_key
from leaflens.datasets.photos import LabelledPhoto, Part
from leaflens.datasets.sides import is_for_training
from leaflens.datasets.split import TINY_CLASS
from leaflens.datasets.wrong_labels import FEWEST_PHOTOS, find_wrong_labels
from leaflens.paths import StrPath

IMBALANCE_RATIO = 10


def check(data: StrPath | Sequence[StrPath], *, labels: bool = True) -> CheckReport:
    """Report the faults in folders, ZIP files or CSV files of labelled photos.

    `labels=False` leaves out the search for wrong labels, which takes most of the time.
    """
    dataset = find_dataset(data)
    prints = take_fingerprints(dataset.photos)
    photos = prints.photos
    copies = find_copies(prints.digests, prints.thumbnails)
    # Copies would vouch for each other's label and background, so one stands for each set.
    extra = {row for rows in copies for row in rows[1:]}
    distinct = [row for row in range(len(photos)) if row not in extra]
    borders, shortcuts = inspect_backgrounds(
        prints.thumbnails[distinct], [photos[row].label for row in distinct]
    )
    counts = Counter(photo.label for photo in photos)
    classes = {label: counts[label] for label in sorted({p.label for p in dataset.photos})}
    return CheckReport(
        classes=classes,
        unreadable=prints.unreadable,
        unusable=dataset.skipped,
        duplicates=[_describe_copies(prints, rows) for rows in copies],
        groups_across_splits=_divided_groups(photos),
        likely_wrong_labels=_doubtful_labels([photos[row] for row in distinct]) if labels else [],
        imbalance=_imbalance(classes),
        background_shortcuts=shortcuts,
        borders=borders,
        notes=dataset.notes + _note_classes(photos, classes),
    )


def _describe_copies(prints: Fingerprints, rows: list[int]) -> Duplicates:
    photos = [prints.photos[row] for row in rows]
    return Duplicates(
        [Copy(photo.name, photo.label, photo.part) for photo in photos],
        exact=len({prints.digests[row] for row in rows}) == 1,
        across_splits=len({photo.part or "train" for photo in photos}) > 1,
        conflicting_labels=len({photo.label for photo in photos}) > 1,
    )


def _divided_groups(photos: list[LabelledPhoto]) -> list[DividedGroup]:
    parts: dict[str, set[Part]] = defaultdict(set)
    spelling: dict[str, str] = {}
    for photo in photos:
        if photo.group:
            group = spelling.setdefault(name_key(photo.group), photo.group)
            parts[group].add(photo.part or "train")
    return [DividedGroup(group, sorted(own)) for group, own in parts.items() if len(own) > 1]


def _doubtful_labels(photos: list[LabelledPhoto]) -> list[DoubtfulLabel]:
    sizes = Counter(photo.label for photo in photos)
    if sum(size >= FEWEST_PHOTOS for size in sizes.values()) < 2:
        return []
    photos, embeddings, _ = embed_photos(photos, leaflens.load().backbone)
    found = find_wrong_labels(embeddings, [photo.label for photo in photos])
    return [DoubtfulLabel(photos[row].name, photos[row].label, like) for row, like in found.items()]


def _imbalance(classes: dict[str, int]) -> list[Imbalance]:
    largest = max(classes, key=classes.__getitem__)
    return [
        Imbalance(label, count, largest, classes[largest])
        for label, count in classes.items()
        if count * IMBALANCE_RATIO <= classes[largest] and classes[largest]
    ]


def _note_classes(photos: list[LabelledPhoto], classes: dict[str, int]) -> list[str]:
    notes = []
    if len(classes) == 1:
        notes.append("There is one class, and a new model needs at least two.")
    if tiny := [f"{label} ({count})" for label, count in classes.items() if count < TINY_CLASS]:
        notes.append(f"These classes have fewer than {TINY_CLASS} photos: {', '.join(tiny)}.")
    trained = {photo.label for photo in photos if is_for_training(photo)}
    if trained and (untrained := [label for label in classes if label not in trained]):
        notes.append(f"These classes have no training photos: {', '.join(untrained)}.")
    return notes
