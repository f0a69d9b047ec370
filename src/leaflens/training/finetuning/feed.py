"""Batches of training and validation photos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.imaging.preprocessing import Preprocessing
from leaflens.parallel import map_ahead
from leaflens.training.augmentation import augment, reframe
from leaflens.training.balancing import photo_weights
from leaflens.training.finetuning.ddt_crops import ddt_boxes
from leaflens.training.finetuning.stored import stored_rows
from leaflens.training.recipe import Augmentation, Recipe

Rows = NDArray[np.intp]
Pixels = NDArray[np.uint8]
Key = tuple[int, ...] | None
"""Decides a photo's augmentation. With `None` it stays unchanged."""


@dataclass(frozen=True)
class Batch:
    rows: Rows
    pixels: Tensor | None = None
    origins: Callable[[int], Tensor] | None = None
    """For a grid with this side: where on its photo each cell lies, as x and y from -1 to 1."""


class Feed:
    """Every random choice follows from the seed and the position, so a resumed run repeats it.

    The rows are all the photos, then each further copy of them, and then the same as DDT crops.
    """

    def __init__(
        self, recipe: Recipe, split: Split, labels: list[str], folder: Path, seed: int
    ) -> None:
        self.recipe, self.seed = recipe, seed
        train = split.train
        validation = [photo for photo in split.validation if photo.label in labels]
        self.photo_count = len(train)
        self.row_count = len(train) * recipe.copies * (2 if recipe.ddt else 1)
        self.epoch_size = max(recipe.epoch_size or self.row_count, 2)
        weights = photo_weights(
            train, recipe.balance_classes, recipe.balance_sources, recipe.source_weights
        )
        self._weights = np.resize(weights, self.row_count)
        self._targets = np.searchsorted(labels, [photo.label for photo in train])
        self.validation_targets = torch.tensor([labels.index(photo.label) for photo in validation])
        self._train = _decoded(train, recipe.roomy_preprocessing, folder / "train.npy")
        self._validation = _decoded(validation, recipe.preprocessing, folder / "check.npy")
        ramp = np.arange(2, 256, 4, dtype=np.uint8)
        self._coordinates = np.dstack(np.broadcast_arrays(ramp, ramp[:, None], ramp))
        if recipe.ddt:
            plain = map(self.plain, range(len(train)))
            self._boxes = ddt_boxes(recipe.ddt, recipe.size, plain, self._targets, folder)

    def epoch(self, number: int) -> list[Rows]:
        """The rows of each batch. Even steps along the weights draw each photo its fair share."""
        rng = np.random.default_rng([self.seed, number])
        size = self.epoch_size
        order = rng.permutation(self.row_count)
        edges = np.cumsum(self._weights[order])
        rows = order[np.searchsorted(edges, (np.arange(size) + rng.random()) * edges[-1] / size)]
        return np.array_split(rng.permutation(rows), max(size // self.recipe.batch_size, 1))

    def in_batches(self, count: int) -> list[Rows]:
        return np.split(np.arange(count), range(0, count, self.recipe.batch_size)[1:])

    def targets_of(self, rows: Rows) -> Tensor:
        return torch.from_numpy(self._targets[rows % self.photo_count])

    def batch(self, rows: Rows, key: Key) -> Batch:
        return Batch(rows, self._pixels(rows, key), partial(self._origins, rows, key))

    def view(self, rows: Rows, number: int) -> Tensor:
        """A fixed version of the rows; the first is not augmented."""
        return self._pixels(rows, (number,) if number else None)

    def plain(self, photo: int) -> Pixels:
        return self._augmented(photo, None)

    def validation_pixels(self, rows: Rows) -> Tensor:
        return torch.from_numpy(self._validation[rows])

    def _pixels(self, rows: Rows, key: Key) -> Tensor:
        return torch.from_numpy(np.stack([self._augmented(row, key) for row in rows]))

    def _augmented(self, row: int, key: Key) -> Pixels:
        pixels = self._cropped(self._train[row % self.photo_count], row)
        return augment(pixels, self.recipe.size, *self._changes(row, key))

    def _origins(self, rows: Rows, key: Key, side: int) -> Tensor:
        """A small picture of coordinates, framed just as the photos were."""
        grids = [
            reframe(self._cropped(self._coordinates, row), side, *self._changes(row, key))
            for row in rows
        ]
        return torch.from_numpy(np.array(grids))[..., :2].flatten(1, 2) / 128 - 1

    def _changes(self, row: int, key: Key) -> tuple[Augmentation, Generator]:
        if self.recipe.copies > 1:
            key = () if row // self.photo_count % self.recipe.copies else None
        settings = Augmentation() if key is None else self.recipe.augmentation
        return settings, np.random.default_rng([self.seed, row, *(key or ())])

    def _cropped(self, pixels: Pixels, row: int) -> Pixels:
        if row < self.photo_count * self.recipe.copies:
            return pixels
        image = Image.fromarray(pixels)
        box = self._boxes[row % self.photo_count].pixels(*image.size)
        return np.asarray(image.resize(image.size, box=box))


def _decoded(photos: Sequence[LabelledPhoto], preprocessing: Preprocessing, file: Path) -> Pixels:
    decode = partial(map_ahead, lambda photo: preprocessing.pixels(photo.content()), photos)
    return stored_rows(file, decode, len(photos), "Decoding")
