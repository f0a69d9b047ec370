import numpy as np
import pytest

import leaflens
from leaflens.training.fitting import fit_classifier
from leaflens.training.recipe import load_recipe
from leaflens.training.views import embed_views


def test_views_teach_the_layer_to_ignore_what_they_change_and_are_not_remembered():
    rng = np.random.default_rng(0)
    targets = np.repeat([0, 1], 30)
    # Both features tell the classes apart in the photos, but only the first does in the views.
    embeddings = (targets[:, None] + rng.normal(0, 0.1, (60, 2))).astype(np.float32)
    views = np.repeat(embeddings[:, None], 3, 1)
    views[..., 1] = rng.random((60, 3))
    plain, taught = (
        fit_classifier(["a", "b"], embeddings, targets, np.ones(60), views=each)
        for each in (None, views)
    )
    assert plain.weights[1, 1] > 0.5 * plain.weights[1, 0]
    assert taught.weights[1, 1] < 0.25 * taught.weights[1, 0]
    assert len(taught.memory.targets) == 60


def test_views_differ_from_each_other_and_repeat_with_the_seed(split, toy_model):
    recipe = load_recipe("finetune", {"head.augmented_views": 2})
    first, again = (embed_views(split.train[:2], toy_model.backbone, recipe, 0) for _ in range(2))
    assert first.shape[:2] == (2, 2)
    assert (first == again).all()
    assert not np.allclose(first[:, 0], first[:, 1])


def test_views_need_a_refitted_layer(tiny):
    with pytest.raises(leaflens.UsageError, match="augmented_views would have no effect"):
        load_recipe(tiny, {"head.augmented_views": 2})
