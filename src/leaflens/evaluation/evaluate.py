"""Score a model on labelled photos."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leaflens.catalog.labels import match_key
from leaflens.datasets.find import find_dataset
from leaflens.datasets.photos import LabelledPhoto, Skipped
from leaflens.errors import DataError
from leaflens.evaluation.html import write_report
from leaflens.evaluation.report import Report
from leaflens.evaluation.scoring import examine_photos, score
from leaflens.evaluation.seen import seen_in_training
from leaflens.models.folder import DEFAULT_MODEL, load
from leaflens.models.model import Model
from leaflens.paths import StrPath


def evaluate(
    data: StrPath | Sequence[StrPath],
    model: Model | StrPath = DEFAULT_MODEL,
    report: StrPath | None = None,
) -> Report:
    """Score the model, and write the HTML report and its JSON twin if `report` names a file."""
    loaded = model if isinstance(model, Model) else load(model)
    if report:
        Path(report).parent.mkdir(parents=True, exist_ok=True)
    dataset = find_dataset(data)
    photos, method = _held_out_part(spelt_as(loaded.labels, dataset.photos))
    if not any(photo.label in loaded.labels for photo in photos):
        raise DataError(
            f"The model {loaded.name} knows none of these classes, such as '{photos[0].label}'. "
            f"Name the class folders as its labels are, such as '{loaded.labels[0]}'."
        )
    notes, skipped = list(dataset.notes), list(dataset.skipped)
    seen = seen_in_training(loaded, photos)
    if len(seen) == len(photos):
        method = "The model's own TRAINING photos, which is no test: new photos will do worse"
    elif seen:
        photos = [photo for photo in photos if photo.name not in seen]
        notes.append(f"Left out {len(seen)} photos that the model was trained on.")
        skipped += [Skipped(name, "The model was trained on it.") for name in sorted(seen)]
    photos, evidence, unreadable = examine_photos(loaded, photos)
    scores = score(loaded, photos, evidence, method)
    scores.notes += notes
    scores.skipped = unreadable + skipped
    scores.history = loaded.card.training.get("history", [])
    if report:
        write_report(scores, loaded, photos, Path(report))
    return scores


def spelt_as(labels: Sequence[str], photos: Sequence[LabelledPhoto]) -> list[LabelledPhoto]:
    """Give photos a model's spelling of their labels, where only case or spacing differs."""
    spellings = {match_key(label): label for label in labels}
    return [
        photo
        if photo.label in labels
        else replace(photo, label=spellings.get(match_key(photo.label), photo.label))
        for photo in photos
    ]


def _held_out_part(photos: list[LabelledPhoto]) -> tuple[list[LabelledPhoto], str]:
    """From each source that comes split: its test part, or else its validation part."""
    parts = {(photo.source, photo.part) for photo in photos}
    chosen = {
        source: part
        for part in ("validation", "test")
        for source, present in parts
        if present == part
    }
    kept = [photo for photo in photos if photo.part == chosen.get(photo.source, photo.part)]
    if len(kept) == len(photos):
        return photos, "All the photos given"
    return kept, f"The {' and '.join(sorted(set(chosen.values())))} part of the photos given"
