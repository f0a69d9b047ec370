"""`card.json`: what a model knows, how it was made and how well it did."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from leaflens.imaging.preprocessing import Preprocessing
from leaflens.models.classifier import Evidence

FORMAT_VERSION = 2


class Credit(BaseModel):
    name: str
    credit: str
    terms: str


class Calibration(BaseModel):
    """Set on photos that the classifier had not learnt from."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    temperature: float = Field(gt=0)
    sure_probability: float = Field(gt=0, le=1)
    logit_weight: float
    max_doubt: dict[str, float]
    """For each label, the most doubt that an `ok` answer may have; see `Evidence.doubts`."""
    max_remoteness: float
    """A photo further than this from all training photos is `unknown`."""
    max_non_leaf_score: float = 1
    """So is a photo that scores higher than this."""
    max_familiar_remoteness: float | None = None
    """A photo further than this is never `ok`."""

    @property
    def familiar_remoteness(self) -> float:
        return self.max_familiar_remoteness or self.max_remoteness

    def recognises(self, photo: Evidence) -> bool:
        return (
            photo.remoteness <= self.max_remoteness
            and photo.non_leaf_score <= self.max_non_leaf_score
        )


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    description: str = ""
    labels: list[str] = Field(min_length=2)
    photo_counts: dict[str, int]
    preprocessing: Preprocessing
    calibration: Calibration
    closer_look: bool = False
    backbone: str
    parameters: int
    graph: str = "backbone.onnx"
    checksums: dict[str, str] = {}
    credits: list[Credit] = []
    scores: dict[str, Any] = {}
    training: dict[str, Any] = {}
    """The recipe, the seed and the Leaflens version: enough to repeat the run."""
