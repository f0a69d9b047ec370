"""Photos that look much more like another class than like their own.

Two judges must agree: a classifier that has not seen the photo, and its nearest photos. Both go
by rank and proportion, so any backbone's embeddings will do.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import normalize

FEWEST_PHOTOS = 8
"""A smaller class is neither judged nor suggested."""

_DIMENSIONS = 128
_FOLDS = 5
_NEIGHBOURS = 10
_MIN_RECALL = 0.7
_MIN_PROBABILITY = 0.9
_MIN_NEIGHBOUR_SHARE = 0.9


def find_wrong_labels(embeddings: NDArray[np.float32], labels: list[str]) -> dict[int, str]:
    """Map each doubtful row to the class that it looks like. Give no copies: they vouch for
    each other."""
    sizes = Counter(labels)
    rows = np.flatnonzero([sizes[label] >= FEWEST_PHOTOS for label in labels])
    names, classes = np.unique(np.array(labels)[rows], return_inverse=True)
    if len(names) < 2:
        return {}
    points = _reduce(embeddings[rows])
    probabilities = cross_val_predict(
        LogisticRegression(C=100, class_weight="balanced", max_iter=500),
        points,
        classes,
        cv=StratifiedKFold(_FOLDS, shuffle=True, random_state=0),
        method="predict_proba",
    )
    guesses = probabilities.argmax(axis=1)
    # Where a whole class is hard to tell from the rest, a miss says nothing about one label.
    recalls = np.bincount(classes, guesses == classes) / np.bincount(classes)
    is_sure = (probabilities.max(axis=1) >= _MIN_PROBABILITY) & (recalls[classes] >= _MIN_RECALL)
    suspects = np.flatnonzero(is_sure & (guesses != classes)).tolist()
    return {
        int(rows[suspect]): str(names[guesses[suspect]])
        for suspect in suspects
        if _neighbours_agree(points, classes, suspect, guesses[suspect])
    }


def _reduce(embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
    size = min(_DIMENSIONS, *embeddings.shape)
    reduced = PCA(size, copy=False, random_state=0).fit_transform(embeddings)
    return np.asarray(normalize(reduced), np.float32)


def _neighbours_agree(
    points: NDArray[np.float32], classes: NDArray[np.intp], suspect: int, guess: int
) -> bool:
    similarity = points @ points[suspect]
    similarity[suspect] = -np.inf
    count = min(_NEIGHBOURS, int((classes == guess).sum()) * 2 // 3)
    nearest = classes[np.argpartition(-similarity, count)[:count]]
    return bool((nearest == guess).mean() >= _MIN_NEIGHBOUR_SHARE)
