"""Everything that a report says. Its JSON file is this, field for field."""

from typing import Any

from pydantic import BaseModel

from leaflens.datasets.photos import Skipped
from leaflens.evaluation.history import Epoch
from leaflens.models.result import Status

REFUSED = "(refused)"


class Share(BaseModel):
    count: int
    total: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f} to {100 * self.high:.1f})"


class ClassScores(BaseModel):
    label: str
    photos: int
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float


class Confusion(BaseModel):
    rows: list[str]
    """True labels."""
    columns: list[str]
    """Answers."""
    counts: list[list[int]]


class CalibrationBin(BaseModel):
    probability: float
    accuracy: float
    photos: int


class Outcome(BaseModel):
    photo: str
    label: str
    answer: str
    probability: float
    status: Status

    @property
    def is_right(self) -> bool:
        return self.answer == self.label


class Change(BaseModel):
    """Accuracy before and after a model was extended."""

    photos: str
    before: Share
    after: Share


class Report(BaseModel):
    model: str
    method: str
    """Which photos were scored."""
    photos: int
    accuracy: float
    """Top-1. A refused photo counts as wrong."""
    accuracy_interval: tuple[float, float]
    top3_accuracy: float
    accuracy_given_crop: Share | None
    answered_ok: Share
    right_when_ok: Share | None
    refused: Share
    sources: dict[str, Share]
    classes: list[ClassScores]
    macro_f1: float
    confusion: Confusion
    calibration_error: float | None
    calibration: list[CalibrationBin]
    accuracy_by_share_answered: list[tuple[float, float]]
    parameters: int
    size_bytes: int
    latency_ms: float
    training_seconds: float | None = None
    history: list[Epoch] = []
    changes: list[Change] = []
    notes: list[str] = []
    skipped: list[Skipped] = []
    outcomes: list[Outcome]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
