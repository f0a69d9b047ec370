"""Augmented versions of the training photos, for the last layer.

A fine-tuned backbone knows its training photos too well. Their changed versions scatter as new
photos will, and show the last layer which differences mean nothing.
"""

from collections.abc import Sequence

import numpy as np

from leaflens.datasets.photos import LabelledPhoto
from leaflens.models.backbone import Backbone, Floats
from leaflens.parallel import map_ahead
from leaflens.progress import track
from leaflens.training.augmentation import augment
from leaflens.training.recipe import Recipe


def embed_views(
    photos: Sequence[LabelledPhoto], backbone: Backbone, recipe: Recipe, seed: int
) -> Floats | None:
    """Return photos × views × features, if the recipe asks for any."""
    if not recipe.head.augmented_views:
        return None

    def embed(row: int) -> list[Floats]:
        pixels = recipe.roomy_preprocessing.pixels(photos[row].content())
        rng = np.random.default_rng([seed, row])
        views = (
            augment(pixels, recipe.size, recipe.augmentation, rng)
            for _ in range(recipe.head.augmented_views)
        )
        return [backbone.features_of_pixels(view).embedding for view in views]

    rows = range(len(photos))
    return np.array(list(track(map_ahead(embed, rows), "Augmented views", len(rows))))
