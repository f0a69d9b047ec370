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

    def compare(self, points: Floats, class_count: int) -> tuple[Floats, Floats, Floats]:
        """Return each point's remoteness, and its likeness and strangeness for each class.

        Remoteness is the root mean square distance to the nearest points of any class.
        Likeness is one less the cosine distance to a class's nearest points.
        Strangeness is the log of that distance, over those points' own spacing: field photos lie
        further apart than lab photos, and are no stranger for that.
        """
        # Unlike a matrix product, this starts no BLAS threads to compete with the backbone's.
        products = np.vecdot(self.points[:, None], points).T
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        squares = np.sort(lengths**2 - 2 * products + self._lengths**2)[:, :NEAREST]
        remoteness = np.sqrt(squares.mean(1).clip(_TINY) / points.shape[1])

        distances = 1 - products / (lengths * self._lengths + _TINY)
        # Distances lie within 2, so one sort orders the points by class and then by distance.
        order = np.argsort(distances + 4.0 * self.targets)
        classes, places, counted = self._neighbourhoods
        near, rows = order[:, places], np.arange(len(points))[:, None, None]
        distance = _mean(distances[rows, near[..., :NEAREST]], counted[:, :NEAREST])
        likeness = np.zeros((len(points), class_count), np.float32)
        strangeness = np.full_like(likeness, np.inf)
        likeness[:, classes] = 1 - distance
        strangeness[:, classes] = np.log(distance / _mean(self.spacing[near], counted))
        return remoteness, likeness, strangeness

    @cached_property
    def _neighbourhoods(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
        """The classes, the first places of each, and which of those a small class really has."""
        classes, starts, sizes = np.unique(self.targets, return_index=True, return_counts=True)
        ranks = np.arange(_NEIGHBOURHOOD)
        counted = ranks < sizes[:, None]
        return classes, starts[:, None] + ranks * counted, counted

    @cached_property
    def _lengths(self) -> Floats:
        return np.sqrt(np.vecdot(self.points, self.points))  # type: ignore[no-any-return]


def _mean(values: Floats, counted: NDArray[np.bool_]) -> Floats:
    return np.maximum((values * counted).sum(-1) / counted.sum(-1), _TINY)  # type: ignore[no-any-return]
