"""The one answer that Python, the command line and HTTP all give."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["ok", "uncertain", "unknown", "error"]
ReasonCode = Literal[
    "close_call",  # uncertain: several classes fit
    "unfamiliar",  # uncertain: unlike the training photos of the best class
    "one_condition",  # uncertain: the model knows only one condition of this crop
    "other_crop",  # uncertain: the photo does not look like the crop that the user named
    "photos_disagree",  # uncertain: photos of one plant point to different classes
    "odd_photo",  # uncertain: a plant looks healthy, but one of its photos is not recognised
    "not_recognised",  # unknown: no leaf, or far from all that the model knows
    "unreadable",  # error
]


@dataclass(frozen=True)
class Prediction:
    label: str
    name: str
    probability: float


@dataclass(frozen=True)
class Result:
    path: str | None
    status: Status
    reason: str | None = None
    predictions: list[Prediction] = field(default_factory=list)
    reason_code: ReasonCode | None = None
    crop: str | None = None
    """The crop, when that much is sure."""
    heatmaps: list[str] = field(default_factory=list)
    """The files written, when heat maps were asked for."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def unreadable(cls, path: str | None, reason: str) -> "Result":
        return cls(path, "error", reason, reason_code="unreadable")
