"""Labelled photos, and the files that could not be used."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from leaflens.datasets.archive import ZipMember

Part = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    """Unique in a dataset: the path as the user would recognise it."""
    label: str
    source: str
    """The folder, ZIP or CSV file that it came from."""
    part: Part | None
    """Its place in a ready-made split."""
    group: str | None
    """The plant or plot, whose photos must stay on one side of a split."""
    location: Path | ZipMember

    def content(self) -> Path | bytes:
        """What `load_photo` takes. Safe on any thread; may raise `PhotoError`."""
        return self.location if isinstance(self.location, Path) else self.location.read_bytes()


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True)
class Dataset:
    photos: list[LabelledPhoto]
    skipped: list[Skipped]
    notes: list[str]
