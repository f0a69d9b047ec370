"""Photos that look like an ordinary member of another class, and unlike their own.

Distances are in units of the classes' own spread, so any backbone's embeddings will do.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.stats import median_abs_deviation
from sklearn.preprocessing import StandardScaler, normalize

FEWEST_PHOTOS = 8
"""A smaller class is neither judged nor suggested."""

_RIDGE_PENALTY = 0.5
# Pairs of a share of the way from the photo's own class to the other, and deviations from its own.
# A photo is doubted when it passes both numbers of either pair.
_DOUBTFUL_FROM = ((1, 5), (0.8, 7))
# Between classes that are closer than this, a miss says nothing about one label.
_MIN_DEVIATIONS_BETWEEN_CLASSES = 3


def find_wrong_labels(embeddings: NDArray[np.float32], labels: list[str]) -> dict[int, str]:
    """Map each doubtful row to the class that it looks like. The rows must hold no copies."""
    sizes = Counter(labels)
    rows = np.flatnonzero([sizes[label] >= FEWEST_PHOTOS for label in labels])
    names, classes = np.unique(np.array(labels)[rows], return_inverse=True)
    if len(names) < 2:
        return {}
    points = normalize(StandardScaler(copy=False).fit_transform(embeddings[rows]), copy=False)
    scores = _leave_one_out_scores(points, classes)
    guesses = scores.argmax(axis=1)
    found = {}
    for own, other in set(zip(classes.tolist(), guesses.tolist(), strict=True)):
        if own != other:
            lean = scores[:, other] - scores[:, own]
            is_far = lean > _doubt_threshold(lean[classes == own], lean[classes == other])
            strays = rows[is_far & (classes == own) & (guesses == other)]
            found.update(dict.fromkeys(strays.tolist(), str(names[other])))
    return dict(sorted(found.items()))


def _leave_one_out_scores(
    points: NDArray[np.float32], classes: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Each photo's class scores from a ridge regression on all the others, in closed form."""
    targets = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    targets -= targets.mean(axis=0)
    penalised = points.T @ points + _RIDGE_PENALTY * np.eye(points.shape[1])
    whitened = points @ np.linalg.inv(penalised).astype(np.float32)
    leverage = np.einsum("ij,ij->i", whitened, points) + 1 / len(points)
    residuals = targets - whitened @ (points.T @ targets)
    return np.asarray(targets - residuals / (1 - leverage[:, None]))


def _doubt_threshold(own: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    """By medians, which the wrong labels themselves hardly move."""
    start, end = np.median(own), np.median(other)
    both = np.concatenate([own - start, other - end])
    spread = max(median_abs_deviation(values, scale="normal") for values in (own, both))
    if end - start < _MIN_DEVIATIONS_BETWEEN_CLASSES * spread:
        return np.inf
    steps = [max(share * (end - start), far * spread) for share, far in _DOUBTFUL_FROM]
    return float(start + min(steps))
