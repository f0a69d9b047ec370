"""Learn a model's space, and choose the training photos that it remembers."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from leaflens.models.backbone import Floats
from leaflens.models.memory import NEAREST, Memory
from leaflens.models.space import Space
from leaflens.training.recipe import MEMORY_MB

_MIN_PER_CLASS = 20
_DIRECTIONS = 128
_PHOTOS_PER_DIRECTION = 6


def learn_space(embeddings: Floats, targets: NDArray[np.intp]) -> Space:
    centre, spread = embeddings.mean(0), embeddings.std(0)
    # A feature that is nearly constant here would otherwise be blown up on other photos.
    spread = np.maximum(spread, 0.1 * spread.mean() + 1e-6)
    within = (embeddings - centre) / spread
    for target in np.unique(targets):
        within[targets == target] -= within[targets == target].mean(0)
    count = max(min(_DIRECTIONS, min(within.shape) // _PHOTOS_PER_DIRECTION), 1)
    _, sizes, directions = randomized_svd(within, count, random_state=0)
    return Space(centre, spread, directions, ((sizes[-1] + 1e-6) / (sizes + 1e-6)).clip(0.02))


def remember(points: Floats, targets: NDArray[np.intp], megabytes: float = MEMORY_MB) -> Memory:
    """Keep small classes whole, and an even draw from the large ones."""
    order = np.random.default_rng(0).permutation(len(targets))
    order = order[np.argsort(targets[order], kind="stable")]
    rank_in_class = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    room = max(int(megabytes * 1e6) // points.shape[1], _MIN_PER_CLASS * len(set(targets)))
    rows = order[np.sort(np.argsort(rank_in_class, kind="stable")[:room])]
    points, targets = points[rows], targets[rows]
    steps = np.abs(points).max(1) / 127 + 1e-9
    codes = np.rint(points / steps[:, None]).astype(np.int8)
    return Memory(codes, steps, targets, _spacing(points, targets))


def _spacing(points: Floats, targets: NDArray[np.intp]) -> Floats:
    units = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)
    spacing = np.zeros(len(points), np.float32)
    for target in np.unique(targets):
        own = units[targets == target]
        if len(own) > 1:
            spacing[targets == target] = np.sort(1 - own @ own.T)[:, 1 : NEAREST + 1].mean(1)
    # A photo that is alone in its class, or has only copies there, gets the usual spacing.
    apart = spacing > 1e-3
    spacing[~apart] = np.median(spacing[apart]) if apart.any() else 1
    return spacing
