"""Teach a model more, without the photos that it first learnt from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from leaflens.datasets.split import Split
from leaflens.evaluation.calibration import extend_calibration
from leaflens.evaluation.metrics import share_of
from leaflens.evaluation.report import Change, Share
from leaflens.models.card import Calibration
from leaflens.models.classifier import Evidence
from leaflens.models.model import Model
from leaflens.training.drawings import examine_non_leaves
from leaflens.training.fitting import extend_classifier
from leaflens.training.folds import assign_folds, out_of_fold_evidence
from leaflens.training.quick import CROSS_VALIDATED, note_photos_seen
from leaflens.training.trained import Trained, embed_all


def train_extended(base: Model, split: Split) -> Trained:
    photos, old = split.train, base.classifier
    truth = [photo.label for photo in photos]
    labels = sorted({*old.labels, *truth})
    targets = np.searchsorted(labels, truth)
    embeddings = embed_all(photos, base.backbone)
    folds = assign_folds(photos, split.family)
    classifier = extend_classifier(old, labels, embeddings, targets)
    evidence = out_of_fold_evidence(
        lambda rows: extend_classifier(old, labels, embeddings[rows], targets[rows]),
        embeddings,
        folds,
    )
    non_leaves = examine_non_leaves(base.backbone, classifier)
    calibration = extend_calibration(base.card.calibration, labels, photos, evidence, non_leaves)
    before = partial(_accuracy, old.labels, base.card.calibration)
    after = partial(_accuracy, labels, calibration)
    kept = old.remembered_embeddings()
    kept_truth = [old.labels[row] for row in old.memory.targets]
    changes = [
        Change(
            photos="the new photos, cross-validated",
            before=before(old.examine(embeddings), truth),
            after=after(evidence, truth),
        ),
        Change(
            photos="the kept sample of old training photos",
            # Without the vote, since each of these photos would vote for itself.
            before=before(replace(old, vote=0).examine(kept), kept_truth),
            after=after(replace(classifier, vote=0).examine(kept), kept_truth),
        ),
    ]
    added = sorted(set(labels) - set(old.labels))
    notes = [f"New classes: {', '.join(added)}."] if added else []
    sure, was = calibration.sure_probability, base.card.calibration.sure_probability
    if sure > was:
        notes.append(
            f"Too many sure answers on the new photos were wrong, so ok now needs a probability "
            f"of {sure:.0%} instead of {was:.0%}. Check their labels, or add more photos."
        )
    return Trained(
        base.backbone,
        classifier,
        calibration,
        Counter(base.card.photo_counts) + Counter(truth),
        photos,
        evidence,
        CROSS_VALIDATED,
        credits=base.card.credits,
        changes=changes,
        notes=notes + note_photos_seen(base, split),
        folds={photo.name: int(fold) + 1 for photo, fold in zip(photos, folds, strict=True)},
    )


def _accuracy(
    labels: Sequence[str], calibration: Calibration, found: Sequence[Evidence], truth: Sequence[str]
) -> Share:
    return share_of(
        calibration.recognises(each) and labels[int(each.logits.argmax())] == label
        for each, label in zip(found, truth, strict=True)
    )
