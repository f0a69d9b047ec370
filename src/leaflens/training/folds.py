"""Cross-validation: each photo is judged by a classifier that never saw it or its copies."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leaflens.datasets.photos import LabelledPhoto
from leaflens.models.backbone import Floats
from leaflens.models.classifier import Classifier, Evidence
from leaflens.progress import track

FOLDS = 5


def assign_folds(photos: Sequence[LabelledPhoto], family: Mapping[str, int]) -> NDArray[np.intp]:
    """Deal whole families, in their seeded order, to the fold that has least of their class."""
    members: dict[int, list[int]] = {}
    for row, photo in enumerate(photos):
        members.setdefault(family[photo.name], []).append(row)
    sizes: list[Counter[Hashable]] = [Counter() for _ in range(FOLDS)]
    folds = np.zeros(len(photos), np.intp)
    for _, rows in sorted(members.items()):
        labels = Counter(photos[row].label for row in rows)
        loads = [
            (sum(size[label] * n for label, n in labels.items()), size.total()) for size in sizes
        ]
        folds[rows] = fold = loads.index(min(loads))
        sizes[fold].update(labels)
    return folds


def out_of_fold_evidence(
    fit: Callable[[NDArray[np.intp]], Classifier], embeddings: Floats, folds: NDArray[np.intp]
) -> list[Evidence]:
    """`fit` makes a classifier from the rows that it is given."""
    evidence: dict[int, Evidence] = {}
    for fold in track(np.unique(folds), "Cross-validating"):
        held_out = np.flatnonzero(folds == fold)
        classifier = fit(np.flatnonzero(folds != fold))
        evidence.update(zip(held_out, classifier.examine(embeddings[held_out]), strict=True))
    return [evidence[row] for row in range(len(folds))]
