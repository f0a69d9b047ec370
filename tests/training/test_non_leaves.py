import numpy as np
import pytest

from leaflens.training.drawings import embed_non_leaves
from leaflens.training.fitting import extend_classifier, fit_classifier

WIDTH = 600
SIDE = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, 2)))[0].T


def scatter(count, seed, apart=0):
    """Two classes, moved this far to the side where the non-leaves are."""
    targets = np.arange(count) % 2
    noise = np.random.default_rng(seed).normal(size=(count, WIDTH))
    return (noise + 8 * targets[:, None] * SIDE[0] + apart * SIDE[1]).astype(np.float32), targets


def fit(non_leaves):
    return fit_classifier("ab", *scatter(1000, 1), np.ones(1000), non_leaves=non_leaves)


def share_refused(classifier):
    leaves, others = (
        [each.remoteness for each in classifier.examine(embeddings)]
        for embeddings, _ in (scatter(200, 2), scatter(200, 3, apart=8))
    )
    return np.mean(np.array(others) > max(leaves))


def test_new_non_leaves_become_remote_and_the_last_layer_stays():
    plain, warned = fit(None), fit(scatter(200, 4, apart=8)[0])
    assert share_refused(plain) < 0.5
    assert share_refused(warned) > 0.95
    assert warned.weights == pytest.approx(plain.weights)


def test_an_extended_model_still_has_its_photos_and_its_refusals():
    warned = fit(scatter(200, 4, apart=8)[0])
    more, targets = scatter(20, 5)
    assert warned.space.embeddings(warned.space.points(more)) == pytest.approx(more, abs=1e-3)
    assert share_refused(extend_classifier(warned, "ab", more, targets)) > 0.95


def test_a_backbone_that_sees_no_difference_is_left_alone():
    same = np.ones((20, 12), np.float32)
    classifier = fit_classifier("ab", same, np.arange(20) % 2, np.ones(20), non_leaves=same)
    assert np.isfinite(classifier.examine(same)[0].remoteness)


def test_drawings_differ_from_each_other_and_repeat(toy_model):
    first, again = (embed_non_leaves(toy_model.backbone, 3) for _ in range(2))
    assert (first == again).all()
    assert not np.allclose(first[0], first[1], atol=1e-3)
    assert embed_non_leaves(toy_model.backbone, 0) is None
