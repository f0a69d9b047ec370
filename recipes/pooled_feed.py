"""Augmentation in worker processes, since threads cannot keep a fast GPU busy. Needs `fork`."""

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.pool import Pool

import numpy as np
import torch
from drawings import draw_non_leaf
from torch import Tensor

from leaflens.parallel import usable_cores
from leaflens.training.augmentation import augment
from leaflens.training.finetuning.feed import Feed, Key, Rows


class PooledFeed(Feed):
    _pool: Pool
    _drawn_share: float

    @contextmanager
    def working(self, drawn_share: float) -> Iterator[None]:
        """Drawings take the place of that share of each augmented batch."""
        global _inherited
        _inherited, self._drawn_share = self, drawn_share
        with torch.multiprocessing.get_context("fork").Pool(usable_cores()) as self._pool:
            yield

    def _pixels(self, rows: Rows, key: Key) -> Tensor:
        pixels = self._pool.apply(_make_pixels, (rows, key))
        return pixels.pin_memory() if torch.cuda.is_available() else pixels

    def pixels_in_worker(self, rows: Rows, key: Key) -> Tensor:
        torch.set_num_threads(1)
        pixels = super()._pixels(rows, key)
        recipe, rng = self.recipe, np.random.default_rng([self.seed, *(key or ())])
        for picture in pixels.numpy()[: round(len(rows) * self._drawn_share) if key else 0]:
            picture[:] = augment(draw_non_leaf(256, rng), recipe.size, recipe.augmentation, rng)
        return pixels


_inherited: PooledFeed


def _make_pixels(rows: Rows, key: Key) -> Tensor:
    return _inherited.pixels_in_worker(rows, key)
