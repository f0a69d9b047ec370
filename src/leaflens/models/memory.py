"""A compact sample of a model's training photos, as points in its space.

It tells how far a photo is from what the model has seen, and lets `--extend` rehearse the old
classes without their photos.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leaflens.models.backbone import Floats

NEAREST = 3
_NEIGHBOURHOOD = 10
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Memory:
    codes: NDArray[np.int8]
    steps: Floats
    """What one unit of each point's codes is worth."""
    targets: NDArray[np.intp]
    """Each point's class, in rising order."""
    spacing: Floats
    """Each point's cosine distance to the nearest others of its class."""

    @cached_property
    def points(self) -> Floats:
        return self.codes * self.steps[:, None]

    def compare(self, points: Floats, class_count: int) -> tuple[Floats, Floats]:
        """Return each point's remoteness, and its strangeness for each class.

        Remoteness is the root mean square distance to the nearest points of any class.
        Strangeness is the log of the cosine distance to a class's nearest points, over their own
        spacing: field photos lie further apart than lab photos, and are no stranger for that.
        """
        # Unlike a matrix product, this starts no BLAS threads to compete with the backbone's.
        products = np.vecdot(self.points[:, None], points).T
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        squares = np.sort(lengths**2 - 2 * products + self._lengths**2)[:, :NEAREST]
        remoteness = np.sqrt(squares.mean(1).clip(_TINY) / points.shape[1])

        distances = 1 - products / (lengths * self._lengths + _TINY)
        strangeness = np.full((len(points), class_count), np.inf, np.float32)
        edges = np.searchsorted(self.targets, np.arange(class_count + 1))
        rows = np.arange(len(points))[:, None]
        for target in np.flatnonzero(np.diff(edges)):
            start, end = edges[target : target + 2]
            near = start + np.argsort(distances[:, start:end])[:, :_NEIGHBOURHOOD]
            distance = distances[rows, near[:, :NEAREST]].mean(1).clip(_TINY)
            strangeness[:, target] = np.log(distance / self.spacing[near].mean(1).clip(_TINY))
        return remoteness, strangeness

    @cached_property
    def _lengths(self) -> Floats:
        return np.sqrt(np.vecdot(self.points, self.points))  # type: ignore[no-any-return]
