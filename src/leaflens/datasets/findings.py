"""What `check` finds."""

from collections.abc import Sized
from dataclasses import asdict, dataclass
from typing import Any

from leaflens.datasets.photos import Part, Skipped


@dataclass(frozen=True)
class Copy:
    name: str
    label: str
    part: Part | None


@dataclass(frozen=True)
class Duplicates:
    files: list[Copy]
    exact: bool
    """Whether all the files have the same bytes."""
    across_splits: bool
    conflicting_labels: bool


@dataclass(frozen=True)
class DividedGroup:
    group: str
    parts: list[Part]


@dataclass(frozen=True)
class DoubtfulLabel:
    name: str
    label: str
    looks_like: str


@dataclass(frozen=True)
class Imbalance:
    label: str
    photos: int
    largest_label: str
    largest_photos: int


@dataclass(frozen=True)
class Shortcut:
    """A background that one class has, and the others mostly lack."""

    label: str
    colour: str
    share: float
    share_in_other_classes: float


@dataclass(frozen=True)
class BorderScore:
    """How well the borders alone predict the class, averaged over the classes."""

    accuracy: float
    chance: float


@dataclass(frozen=True)
class CheckReport:
    classes: dict[str, int]
    """Readable photos by label."""
    unreadable: list[Skipped]
    unusable: list[Skipped]
    """Missing files, and photos without exactly one label."""
    duplicates: list[Duplicates]
    groups_across_splits: list[DividedGroup]
    likely_wrong_labels: list[DoubtfulLabel]
    imbalance: list[Imbalance]
    background_shortcuts: list[Shortcut]
    borders: BorderScore | None
    notes: list[str]

    @property
    def photos(self) -> int:
        return sum(self.classes.values())

    @property
    def faults(self) -> int:
        findings: tuple[Sized, ...] = (
            self.unreadable,
            self.unusable,
            self.duplicates,
            self.groups_across_splits,
            self.likely_wrong_labels,
            self.imbalance,
            self.background_shortcuts,
        )
        return sum(map(len, findings))

    def to_dict(self) -> dict[str, Any]:
        return {"photos": self.photos, "faults": self.faults, **asdict(self)}
