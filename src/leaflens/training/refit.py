"""The classifier and calibration of a fine-tuned backbone."""

from collections import Counter
from dataclasses import replace

import numpy as np

from leaflens.datasets.split import Split
from leaflens.evaluation.calibration import calibrate
from leaflens.models.backbone import Backbone, Floats
from leaflens.training.balancing import photo_weights
from leaflens.training.fitting import fit_classifier
from leaflens.training.recipe import Recipe
from leaflens.training.trained import Trained


def fit_on_backbone(
    backbone: Backbone,
    recipe: Recipe,
    split: Split,
    embeddings: Floats,
    validation_embeddings: Floats,
    head: tuple[Floats, Floats] | None = None,
) -> Trained:
    """`head` holds the weights and bias to keep; without it they are fitted afresh."""
    truth = [photo.label for photo in split.train]
    labels = sorted(set(truth))
    # Without the sources' extra weight: the backbone has learnt their wrong labels by now.
    weights = photo_weights(split.train, recipe.balance_classes, recipe.balance_sources)
    classifier = fit_classifier(labels, embeddings, np.searchsorted(labels, truth), weights)
    if head:
        classifier = replace(classifier, weights=head[0], bias=head[1])
    # The backbone has learnt the training photos, so only validation photos can calibrate it.
    evidence = classifier.examine(validation_embeddings)
    return Trained(
        backbone,
        classifier,
        calibrate(labels, split.validation, evidence, split.disputed),
        Counter(truth),
        split.validation,
        evidence,
        "The validation photos, which also chose the best epoch and so flatter it a little",
    )
