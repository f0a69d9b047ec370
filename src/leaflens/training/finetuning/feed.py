"""Batches of training and validation photos."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from leaflens.datasets.split import Split
from leaflens.training.augmentation import augment
from leaflens.training.balancing import photo_weights
from leaflens.training.finetuning.photo_cache import decoded_photos
from leaflens.training.recipe import Augmentation, Recipe


class Feed:
    """Every random choice follows from the seed and the position, so a resumed run repeats it."""

    def __init__(
        self, recipe: Recipe, split: Split, labels: list[str], folder: Path, seed: int
    ) -> None:
        self.recipe, self.seed = recipe, seed
        train = split.train
        validation = [photo for photo in split.validation if photo.label in labels]
        self.weights = photo_weights(
            train, recipe.balance_classes, recipe.balance_sources, recipe.source_weights
        )
        self.epoch_size = max(recipe.epoch_size or len(train), 2)
        self.view_batches = len(self._in_batches(len(train)))
        self.train_targets = torch.tensor([labels.index(photo.label) for photo in train])
        self.validation_targets = torch.tensor([labels.index(photo.label) for photo in validation])
        # Kept a little larger than the input, so that a crop is not at once an enlargement.
        roomy = replace(recipe.preprocessing, size=recipe.size * 8 // 7)
        self._train = decoded_photos(train, roomy, folder / "train.npy")
        self._validation = decoded_photos(validation, recipe.preprocessing, folder / "check.npy")

    def epoch(self, number: int) -> list[NDArray[np.intp]]:
        """The rows of each batch. Even steps along the weights draw each photo its fair share."""
        rng = np.random.default_rng([self.seed, number])
        size = self.epoch_size
        order = rng.permutation(len(self.weights))
        edges = np.cumsum(self.weights[order])
        rows = order[np.searchsorted(edges, (np.arange(size) + rng.random()) * edges[-1] / size)]
        return np.array_split(rng.permutation(rows), max(size // self.recipe.batch_size, 1))

    def train_pixels(self, rows: NDArray[np.intp], key: tuple[int, ...] | None) -> Tensor:
        """The photos as `key` augments them, or unchanged without one."""
        settings = Augmentation() if key is None else self.recipe.augmentation
        rng = np.random.default_rng([self.seed, *(key or ())])
        changed = [augment(self._train[row], self.recipe.size, settings, rng) for row in rows]
        return torch.from_numpy(np.stack(changed))

    def train_view(self, view: int) -> Iterator[Tensor]:
        """All training photos in order; view 0 is not augmented."""
        for rows in self._in_batches(len(self._train)):
            yield self.train_pixels(rows, (view, int(rows[0])) if view else None)

    def validation_pixels(self) -> Iterator[Tensor]:
        for rows in self._in_batches(len(self._validation)):
            yield torch.from_numpy(self._validation[rows])

    def _in_batches(self, count: int) -> list[NDArray[np.intp]]:
        return np.split(np.arange(count), range(0, count, self.recipe.batch_size)[1:])
