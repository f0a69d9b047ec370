"""Quick training: a classifier on a ready backbone's embeddings."""

from collections import Counter

import numpy as np

from leaflens.datasets.split import Split
from leaflens.errors import DataError
from leaflens.evaluation.calibration import calibrate
from leaflens.models.folder import load
from leaflens.models.model import Model
from leaflens.training.balancing import photo_weights
from leaflens.training.drawings import examine_non_leaves
from leaflens.training.fitting import fit_classifier
from leaflens.training.folds import FOLDS, assign_folds, out_of_fold_evidence
from leaflens.training.trained import Trained, embed_all

# It has the same backbone as `crops`, and its credits are the ones that the backbone needs.
BACKBONE_MODEL = "crops-open"
CLASS_BALANCE = 0.5
CROSS_VALIDATED = f"{FOLDS}-fold cross-validation, with duplicates and groups kept in one fold"


def train_quick(split: Split) -> Trained:
    base, photos = load(BACKBONE_MODEL), split.train
    folds = assign_folds(photos, split.family)
    if not folds.any():
        raise DataError("All the photos are copies or of one group, so none can check the rest.")
    labels = sorted({photo.label for photo in photos})
    targets = np.searchsorted(labels, [photo.label for photo in photos])
    weights = photo_weights(photos, classes=CLASS_BALANCE)
    embeddings = embed_all(photos, base.backbone)
    classifier = fit_classifier(labels, embeddings, targets, weights)
    evidence = out_of_fold_evidence(
        lambda rows: fit_classifier(labels, embeddings[rows], targets[rows], weights[rows]),
        embeddings,
        folds,
    )
    non_leaves = examine_non_leaves(base.backbone, classifier)
    return Trained(
        base.backbone,
        classifier,
        calibrate(labels, photos, evidence, split.disputed, non_leaves),
        Counter(photo.label for photo in photos),
        photos,
        evidence,
        CROSS_VALIDATED,
        credits=base.card.credits,
        notes=note_photos_seen(base, split),
        folds={photo.name: int(fold) + 1 for photo, fold in zip(photos, folds, strict=True)},
    )


def note_photos_seen(base: Model, split: Split) -> list[str]:
    digests = split.digests_of([*split.train, *split.validation, *split.test])
    seen = np.isin(digests, base.classifier.trained_on).sum()
    note = f"The model that this one builds on was trained on {seen} of these photos"
    return [f"{note}, so what is measured on them is too hopeful."] if seen else []
