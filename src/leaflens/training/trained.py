"""What every way of training hands over to be scored and saved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from leaflens.datasets.embedding import embed_photos
from leaflens.datasets.photos import LabelledPhoto
from leaflens.errors import DataError
from leaflens.evaluation.history import Epoch
from leaflens.evaluation.report import Change
from leaflens.models.backbone import Backbone, Floats
from leaflens.models.card import Calibration, Credit
from leaflens.models.classifier import Classifier, Evidence


@dataclass
class Trained:
    backbone: Backbone
    classifier: Classifier
    calibration: Calibration
    photo_counts: Counter[str]
    held_out: Sequence[LabelledPhoto]
    """The photos to report on when there is no test part."""
    evidence: Sequence[Evidence]
    method: str
    credits: list[Credit] = field(default_factory=list)
    history: list[Epoch] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    folds: dict[str, int] = field(default_factory=dict)


def embed_all(photos: Sequence[LabelledPhoto], backbone: Backbone) -> Floats:
    """Embed photos that the split has found readable."""
    _, embeddings, lost = embed_photos(photos, backbone)
    if lost:
        raise DataError(f"{lost[0].name} changed during training. {lost[0].reason}")
    return embeddings
