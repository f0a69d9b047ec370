"""Recognise the files that a model was trained on, whatever they are called now."""

import hashlib
from collections.abc import Sequence

import numpy as np

from leaflens.datasets.fingerprints import short_digest
from leaflens.datasets.photos import LabelledPhoto
from leaflens.errors import PhotoError
from leaflens.models.model import Model
from leaflens.parallel import map_ahead


def seen_in_training(model: Model, photos: Sequence[LabelledPhoto]) -> set[str]:
    seen = np.isin(np.fromiter(map_ahead(_digest, photos), np.uint64), model.classifier.trained_on)
    return {photo.name for photo, is_seen in zip(photos, seen, strict=True) if is_seen}


def _digest(photo: LabelledPhoto) -> int:
    try:
        content = photo.content()
        if isinstance(content, bytes):
            return short_digest(hashlib.sha256(content).digest())
        with content.open("rb") as file:
            return short_digest(hashlib.file_digest(file, "sha256").digest())
    except (PhotoError, OSError):
        return 0  # It is reported when it is decoded.
