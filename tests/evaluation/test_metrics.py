from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from leaflens.datasets.photos import LabelledPhoto
from leaflens.evaluation import metrics
from leaflens.evaluation.calibration import calibrate
from leaflens.evaluation.comparison import Comparison
from leaflens.evaluation.report import REFUSED, Outcome, Report
from leaflens.models.classifier import Evidence
from leaflens.models.decision import decide, softmax


def outcomes(*pairs):
    return [
        Outcome(photo=str(n), label=label, answer=answer, probability=1 - n / 100, status="ok")
        for n, (label, answer) in enumerate(pairs)
    ]


@pytest.mark.parametrize(("count", "total"), [(0, 7), (175, 236), (20, 20)])
def test_the_interval_is_wilsons(count, total):
    share = metrics.share_of(n < count for n in range(total))
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_class_scores_count_a_refusal_as_a_miss():
    confusion = metrics.confusion_of(outcomes("aa", "aa", "ab", ("a", REFUSED), "bb", "ba", "cb"))
    a, b, c = metrics.class_scores(confusion)
    assert confusion.columns == ["a", "b", "c", REFUSED]
    assert (a.precision, a.recall, a.specificity, a.f1) == pytest.approx((2 / 3, 0.5, 2 / 3, 4 / 7))
    assert (b.precision, b.specificity) == pytest.approx((1 / 3, 3 / 5))
    assert (c.precision, c.recall, c.f1) == (None, 0, 0)


def test_calibration_and_coverage_follow_the_probabilities():
    answers = outcomes("aa", "aa", "aa", "ab")
    assert metrics.calibration_error(metrics.calibration_bins(answers)) == pytest.approx(0.235)
    assert metrics.accuracy_by_share_answered(answers)[-2:] == [(0.75, 1), (1, 0.75)]


@pytest.mark.parametrize(("misses", "noise"), [(0, True), (3, True), (12, False)])
def test_a_small_lead_is_called_noise(misses, noise):
    reports = [
        Report.model_construct(
            model=name, accuracy=1 - n / 40, outcomes=outcomes(*["ab"] * n, *["aa"] * (40 - n))
        )
        for name, n in (("first", 0), ("second", misses))
    ]
    (verdict,) = Comparison.model_construct(reports=reports).verdicts
    assert (verdict.best, verdict.within_noise) == ("first", noise)


def test_calibration_undoes_overconfidence_and_refuses_few_known_photos():
    rng, labels = np.random.default_rng(0), ["a", "b", "c"]
    logits = rng.normal(0, 2, (3000, 3))
    truth = [rng.choice(labels, p=row) for row in softmax(logits)]
    photos = [LabelledPhoto("", label, "", None, None, None) for label in truth]
    evidence = [Evidence(3 * row, rng.normal(size=3), rng.lognormal(0, 0.2)) for row in logits]
    calibration = calibrate(labels, photos[:2000], evidence[:2000])
    later = [
        (decide([e], labels, calibration), t)
        for e, t in zip(evidence[2000:], truth[2000:], strict=True)
    ]
    assert calibration.temperature == pytest.approx(3, rel=0.1)
    assert np.mean([each.status == "unknown" for each, _ in later]) < 0.015
    assert np.mean([each.ranking[0][0] == t for each, t in later if each.status == "ok"]) > 0.9


def test_the_sure_probability_stays_within_reach():
    photos = [LabelledPhoto("", label, "", None, None, None) for label in ["a"] * 2000 + ["b"]]
    photos[-1] = replace(photos[-1], source="hard")
    evidence = [Evidence(np.array([3.0, 0]), np.zeros(2), 0.5)] * len(photos)
    assert calibrate(["a", "b"], photos, evidence).sure_probability == 0.99


@pytest.mark.parametrize(("photo_count", "is_raised"), [(50, True), (5000, False)])
def test_a_narrow_pass_on_few_photos_raises_the_sure_probability(photo_count, is_raised):
    truth = ["a"] * (photo_count * 92 // 100) + ["b"] * (photo_count * 8 // 100)
    photos = [LabelledPhoto("", label, "", None, None, None) for label in truth]
    evidence = [Evidence(np.array([3.0, 0]), np.zeros(2), 0.5)] * photo_count
    assert (calibrate(["a", "b"], photos, evidence).sure_probability > 0.85) == is_raised
