"""Run a backbone over labelled photos."""

from collections.abc import Sequence

import numpy as np

from leaflens.datasets.photos import LabelledPhoto, Skipped
from leaflens.errors import PhotoError
from leaflens.models.backbone import Backbone, Floats
from leaflens.parallel import map_ahead
from leaflens.progress import track


def embed_photos(
    photos: Sequence[LabelledPhoto], backbone: Backbone
) -> tuple[list[LabelledPhoto], Floats, list[Skipped]]:
    """Return the readable photos, a row of embedding for each, and the unreadable ones."""

    def embed(photo: LabelledPhoto) -> Floats | Skipped:
        try:
            return backbone.features(photo.content()).embedding
        except PhotoError as error:
            return Skipped(photo.name, str(error))

    readable, rows, skipped = [], [], []
    outcomes = track(map_ahead(embed, photos), "Embedding", len(photos))
    for outcome, photo in zip(outcomes, photos, strict=True):
        if isinstance(outcome, Skipped):
            skipped.append(outcome)
        else:
            readable.append(photo)
            rows.append(outcome)
    return readable, np.array(rows, dtype=np.float32), skipped
