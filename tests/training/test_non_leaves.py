from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from leaflens.datasets.photos import LabelledPhoto
from leaflens.evaluation.calibration import calibrate, extend_calibration
from leaflens.models.classifier import Classifier, Evidence
from leaflens.models.decision import decide
from leaflens.training.drawings import embed_non_leaves
from leaflens.training.fitting import extend_classifier, fit_classifier

WIDTH = 600
SIDE = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, 2)))[0].T


def scatter(count, seed, apart=0):
    """Two classes, moved this far to the side where the non-leaves are."""
    targets = np.arange(count) % 2
    noise = np.random.default_rng(seed).normal(size=(count, WIDTH))
    return (noise + 8 * targets[:, None] * SIDE[0] + apart * SIDE[1]).astype(np.float32), targets


def photos_of(labels):
    return [LabelledPhoto(str(n), each, "", None, None, Path()) for n, each in enumerate(labels)]


def train(non_leaves):
    classifier = fit_classifier("ab", *scatter(1000, 1), np.ones(1000), non_leaves=non_leaves)
    evidence = classifier.examine(scatter(200, 2)[0])
    return classifier, calibrate("ab", photos_of("ab" * 100), evidence)


def statuses(classifier, calibration, apart):
    evidence = classifier.examine(scatter(200, 3, apart)[0])
    return np.array([decide([each], classifier.labels, calibration).status for each in evidence])


def share_refused(classifier, calibration, apart):
    return np.mean(statuses(classifier, calibration, apart) == "unknown")


@pytest.fixture(scope="module")
def warned():
    return train(scatter(200, 4, apart=8)[0])


def test_non_leaves_that_lie_near_the_leaves_are_refused_and_leaves_are_not(warned):
    plain = train(None)
    assert warned[0].weights == pytest.approx(plain[0].weights)
    assert share_refused(*plain, apart=8) < 0.5
    assert share_refused(*warned, apart=8) > 0.95
    assert share_refused(*warned, apart=0) <= 0.02


def test_a_photo_halfway_to_the_limit_is_not_ok(warned):
    classifier, calibration = warned
    leaf = classifier.examine(classifier.class_means)[0]
    photos = [
        replace(leaf, non_leaf_score=share * calibration.max_non_leaf_score)
        for share in (0.4, 0.6, 1.1)
    ]
    reasons = [decide([each], "ab", calibration).reason_code for each in photos]
    assert reasons == [None, "unfamiliar", "not_recognised"]


def at_distances(distances):
    return [Evidence(np.array([9.0, 0]), np.zeros(2), each) for each in distances]


def limits_of_distance(leaves, drawings):
    """For `ok`, and for `unknown`."""
    photos = photos_of("a" * len(leaves))
    found = calibrate("ab", photos, at_distances(leaves), non_leaves=at_distances(drawings))
    return found.max_familiar_remoteness, found.max_remoteness


def test_uniform_photos_leave_room_for_other_cameras():
    assert limits_of_distance([0.5] * 50, []) == (0.85, 0.85)
    assert limits_of_distance([0.5] * 50, [1.9, 2, 5]) == pytest.approx((0.85, 1.4))
    assert limits_of_distance([0.5] * 50, [1, 2, 5]) == pytest.approx((0.85, 0.9))


def test_the_margin_of_few_photos_does_not_make_non_leaves_ok():
    few = [0.5, 1, 1.5, 2, 2, 2]
    _, limit = limits_of_distance(few, [])
    assert limit > 3
    assert limits_of_distance(few, [3]) == pytest.approx((2.1, limit))
    assert limits_of_distance(few, [2.5]) == pytest.approx((2, limit))


def test_drawings_among_the_leaves_change_no_limit_of_distance():
    leaves = np.linspace(0.5, 1.5, 50).tolist()
    assert limits_of_distance(leaves, [1]) == limits_of_distance(leaves, [])


@pytest.mark.parametrize(
    ("distances", "truth", "familiar"),
    [
        ([0.4, 0.4], "aa", 0.85),
        ([1.2, 1.2], "aa", 1.2),
        ([1.2, 9], "aa", 1.4),
        ([1.2, 1.2], "ab", 0.85),
    ],
)
def test_extending_makes_room_for_new_photos_that_it_gets_right(distances, truth, familiar):
    old = calibrate("ab", photos_of("a" * 50), at_distances([0.5] * 50))
    new = photos_of(truth), at_distances(distances)
    found = extend_calibration(old, "ab", *new, non_leaves=at_distances([2]))
    assert (found.familiar_remoteness, found.max_remoteness) == pytest.approx((familiar, 1.4))


def test_extending_asks_for_more_probability_where_sure_answers_are_wrong():
    old = calibrate("ab", photos_of("a" * 50), at_distances([0.5] * 50))
    old = old.model_copy(update={"temperature": 1, "logit_weight": 0, "sure_probability": 0.88})
    old = old.model_copy(update={"max_doubt": {"a": 1, "b": 1}})
    evidence = [Evidence(np.log([p, 1 - p]), np.zeros(2), 0.5) for p in (0.999, 0.999, 0.925)]
    assert extend_calibration(old, "ab", photos_of("aaa"), evidence).sure_probability == 0.88
    assert extend_calibration(old, "ab", photos_of("aab"), evidence).sure_probability == 0.93


def test_the_score_is_saved(warned):
    classifier, calibration = warned
    assert share_refused(Classifier.from_arrays(classifier.to_arrays()), calibration, 8) > 0.95


def extended(warned, label, apart):
    classifier, calibration = warned
    labels, more = sorted({*"ab", label}), scatter(160, 5, apart)[0][::2]
    classifier = extend_classifier(classifier, labels, more[:60], np.full(60, labels.index(label)))
    evidence = classifier.examine(more[60:])
    return classifier, extend_calibration(calibration, labels, photos_of(label * 20), evidence)


def test_an_extended_model_still_has_its_photos_and_its_refusals(warned):
    space, more = warned[0].space, scatter(20, 5)[0]
    assert space.embeddings(space.points(more)) == pytest.approx(more, abs=1e-3)
    assert share_refused(*extended(warned, "a", apart=0), apart=8) > 0.95


def test_a_new_class_that_was_taken_for_no_leaf_is_recognised(warned):
    of_the_class = statuses(*extended(warned, "c", apart=8), apart=8)[::2]
    assert np.mean(of_the_class == "unknown") < 0.1
    assert np.mean(of_the_class == "ok") > 0.2


def test_a_backbone_that_sees_no_difference_is_left_alone():
    same = np.ones((20, 12), np.float32)
    classifier = fit_classifier("ab", same, np.arange(20) % 2, np.ones(20), non_leaves=same)
    assert classifier.examine(same)[0].non_leaf_score == 0


def test_drawings_differ_from_each_other_and_repeat(toy_model):
    first, again = (embed_non_leaves(toy_model.backbone, 3) for _ in range(2))
    assert (first == again).all()
    assert not np.allclose(first[0], first[1], atol=1e-3)
    assert embed_non_leaves(toy_model.backbone, 0) is None
