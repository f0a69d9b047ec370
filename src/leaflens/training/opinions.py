"""A teacher's second opinion of each label, which keeps wrong labels from being learnt by heart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leaflens.datasets.photos import LabelledPhoto
from leaflens.evaluation.calibration import best_temperature
from leaflens.models.backbone import Floats
from leaflens.models.classifier import Classifier
from leaflens.models.decision import softmax
from leaflens.training.fitting import fit_classifier
from leaflens.training.folds import assign_folds, out_of_fold_evidence

Opinions = Mapping[str, Mapping[str, float]]
"""By photo and by label: how much of the photo's target the teacher decides."""


def form_opinions(
    photos: Sequence[LabelledPhoto], embeddings: Floats, family: Mapping[str, int], share: float
) -> Opinions:
    """Cross-validated, so that a photo's own label has no part in the opinion of it."""
    labels = sorted({photo.label for photo in photos})
    targets = np.searchsorted(labels, [photo.label for photo in photos])

    def fit(rows: NDArray[np.intp]) -> Classifier:
        # With a vote, a wrong label would sway the opinions of its neighbours.
        fitted = fit_classifier(labels, embeddings[rows], targets[rows], np.ones(len(rows)))
        return replace(fitted, vote=0)

    evidence = out_of_fold_evidence(fit, embeddings, assign_folds(photos, family))
    logits = np.array([each.logits for each in evidence], np.float64)
    shares = share * softmax(logits / best_temperature(logits, targets))
    return {
        photo.name: dict(zip(labels, row, strict=True))
        for photo, row in zip(photos, shares.tolist(), strict=True)
    }


def soft_targets(
    photos: Sequence[LabelledPhoto], labels: Sequence[str], opinions: Opinions, smoothing: float = 0
) -> Floats:
    """A row for each photo: the opinion, or else the smoothing, and the rest for its own label."""
    targets = np.full((len(photos), len(labels)), smoothing / len(labels), np.float32)
    for row, photo in zip(targets, photos, strict=True):
        if opinion := opinions.get(photo.name):
            row[:] = [opinion.get(label, 0) for label in labels]
        row[labels.index(photo.label)] += 1 - row.sum()
    return targets
