"""The classifier and calibration of a fine-tuned backbone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.evaluation.calibration import calibrate
from leaflens.models.backbone import Backbone, Floats
from leaflens.models.card import Calibration
from leaflens.models.classifier import Classifier
from leaflens.models.folder import load
from leaflens.training.balancing import photo_weights
from leaflens.training.drawings import embed_non_leaves, examine_non_leaves
from leaflens.training.fitting import fit_classifier
from leaflens.training.opinions import Opinions, soft_targets
from leaflens.training.recipe import Recipe
from leaflens.training.trained import Trained


def fit_on_backbone(
    backbone: Backbone,
    recipe: Recipe,
    split: Split,
    embeddings: Floats,
    validation_embeddings: Floats,
    opinions: Opinions,
    head: tuple[Floats, Floats] | None = None,
    views: Floats | None = None,
) -> Trained:
    """`head` holds the weights and bias to keep; without it they are fitted afresh."""
    non_leaves = embed_non_leaves(backbone, recipe.head.drawn_non_leaves)
    classifier = fit_last_layer(recipe, split.train, embeddings, opinions, views, non_leaves)
    if head:
        classifier = replace(classifier, weights=head[0], bias=head[1], vote=0)
    # The backbone has learnt the training photos, so only validation photos can calibrate it.
    evidence = classifier.examine(validation_embeddings)
    drawn = [] if non_leaves is None else examine_non_leaves(backbone, classifier)
    calibration = calibrate(classifier.labels, split.validation, evidence, split.disputed, drawn)
    if recipe.teacher and recipe.teacher.model:
        calibration = _no_bolder_than(load(recipe.teacher.model).card.calibration, calibration)
    return Trained(
        backbone,
        classifier,
        calibration,
        Counter(photo.label for photo in split.train),
        split.validation,
        evidence,
        "The validation photos, which also chose the best epoch and so flatter it a little",
    )


def _no_bolder_than(teachers: Calibration, own: Calibration) -> Calibration:
    """Each threshold may rest on few hard photos, and the student is the weaker model."""
    sure = max(own.sure_probability, teachers.sure_probability)
    return own.model_copy(update={"sure_probability": sure})


def fit_last_layer(
    recipe: Recipe,
    photos: Sequence[LabelledPhoto],
    embeddings: Floats,
    opinions: Opinions,
    views: Floats | None = None,
    non_leaves: Floats | None = None,
) -> Classifier:
    truth = [photo.label for photo in photos]
    labels = sorted(set(truth))
    # Without the sources' extra weight: the backbone has learnt their wrong labels by now.
    weights = photo_weights(photos, recipe.balance_classes, recipe.balance_sources)
    wanted = soft_targets(photos, labels, opinions)
    targets = np.searchsorted(labels, truth)
    memory_mb = recipe.head.memory_mb
    return fit_classifier(
        labels, embeddings, targets, weights, wanted, memory_mb, views, non_leaves
    )
