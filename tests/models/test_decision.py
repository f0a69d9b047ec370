import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaflens.catalog import Catalog
from leaflens.models.card import Calibration
from leaflens.models.classifier import Evidence
from leaflens.models.decision import decide
from leaflens.models.reasons import explain

LABELS = [
    "squash___powdery_mildew",
    "potato___early_blight",
    "potato___healthy",
    "tomato___early_blight",
    "tomato___healthy",
    "tomato___late_blight",
]
SQUASH, POTATO_BLIGHT, _, BLIGHT, HEALTHY, LATE_BLIGHT = LABELS
CALIBRATION = Calibration(
    temperature=1,
    sure_probability=0.85,
    logit_weight=0,
    max_doubt=dict.fromkeys(LABELS, 1),
    max_remoteness=1,
)


def photo(probabilities, strangeness=0, remoteness=0, score=0):
    logits = np.log([probabilities.get(label, 1e-4) for label in LABELS])
    return Evidence(logits, np.full(len(LABELS), strangeness), remoteness, score)


def answer(*photos, crop=None):
    return decide(photos, LABELS, CALIBRATION, crop)


def test_a_sure_familiar_photo_is_ok():
    decision = answer(photo({BLIGHT: 0.95, HEALTHY: 0.05}))
    assert (decision.status, decision.crop) == ("ok", "tomato")
    assert decision.ranking[0] == (BLIGHT, pytest.approx(0.95, abs=0.001))


def test_a_remote_photo_is_unknown_however_sure():
    decision = answer(photo({BLIGHT: 1}, remoteness=2))
    assert (decision.status, decision.ranking) == ("unknown", [])


def test_a_photo_between_the_two_distances_is_named_but_never_ok():
    wide = CALIBRATION.model_copy(update={"max_familiar_remoteness": 1, "max_remoteness": 2})
    photos = [photo({BLIGHT: 1}, remoteness=each) for each in (0.9, 1.5, 2.1)]
    decisions = [decide([each], LABELS, wide) for each in photos]
    assert [each.reason_code for each in decisions] == [None, "unfamiliar", "not_recognised"]
    assert decisions[1].ranking[0][0] == BLIGHT


def test_a_strange_photo_is_not_ok_and_names_no_crop():
    decision = answer(photo({BLIGHT: 1}, strangeness=2))
    assert (decision.status, decision.reason_code, decision.crop) == (
        "uncertain",
        "unfamiliar",
        None,
    )


def test_a_close_call_backs_off_to_the_crop():
    decision = answer(photo({BLIGHT: 0.84, POTATO_BLIGHT: 0.09, LATE_BLIGHT: 0.07}))
    assert decision.status == "uncertain"
    assert explain(decision, Catalog(), None).startswith("Tomato; early blight or late blight.")


@pytest.mark.parametrize("crop", [None, "squash"])
def test_a_crop_with_one_known_condition_is_named_but_never_ok(crop):
    decision = answer(photo({SQUASH: 1}), crop=crop)
    assert (decision.status, decision.crop) == ("uncertain", "squash")
    assert "cannot tell" in explain(decision, Catalog(), crop)


def test_naming_the_crop_settles_a_call_between_crops():
    blight = photo({BLIGHT: 0.45, POTATO_BLIGHT: 0.55})
    assert answer(blight).status == "uncertain"
    named = answer(blight, crop="tomato")
    assert (named.status, named.ranking[0][0]) == ("ok", BLIGHT)
    assert all(label.startswith("tomato") for label, _ in named.ranking)


def test_naming_the_wrong_crop_makes_no_sure_answer():
    decision = answer(photo({POTATO_BLIGHT: 0.97, BLIGHT: 0.03}), crop="tomato")
    assert (decision.status, decision.reason_code) == ("uncertain", "other_crop")


def test_healthy_leaves_do_not_hide_a_sick_one():
    well = photo({HEALTHY: 1})
    decision = answer(well, well, well, photo({BLIGHT: 0.7, HEALTHY: 0.3}))
    assert decision.reason_code == "photos_disagree"
    assert [label for label, _ in decision.ranking[:2]] == [HEALTHY, BLIGHT]


@pytest.mark.parametrize("oddness", [{"strangeness": 2}, {"remoteness": 1.5}, {"score": 0.8}])
def test_healthy_leaves_do_not_hide_an_unfamiliar_one_but_sick_leaves_stay_sick(oddness):
    wide = CALIBRATION.model_copy(update={"max_familiar_remoteness": 1, "max_remoteness": 2})
    for label, reason in ((HEALTHY, "unfamiliar"), (BLIGHT, None)):
        photos = [photo({label: 1})] * 4 + [photo({label: 1}, **oddness)]
        assert decide(photos, LABELS, wide).reason_code == reason


def test_only_the_mean_of_healthy_leaves_must_pass_the_stricter_limit():
    strict = CALIBRATION.model_copy(update={"max_doubt": CALIBRATION.max_doubt | {HEALTHY: 0.5}})
    usual, odd = photo({HEALTHY: 1}), photo({HEALTHY: 1}, strangeness=0.8)
    assert decide([odd], LABELS, strict).reason_code == "unfamiliar"
    assert decide([usual, odd], LABELS, strict).status == "ok"


def test_the_same_photo_twice_is_no_surer():
    unsure = photo({BLIGHT: 0.75, LATE_BLIGHT: 0.25})
    assert answer(unsure, unsure) == answer(unsure)


def test_a_photo_of_something_else_does_not_spoil_a_diagnosis():
    leaf = photo({BLIGHT: 1})
    assert answer(leaf, photo({HEALTHY: 1}, remoteness=2)) == answer(leaf)


@pytest.mark.parametrize("oddness", [{"remoteness": 2}, {"score": 2}])
def test_healthy_leaves_do_not_hide_one_that_is_past_recognition(oddness):
    well = photo({HEALTHY: 1})
    decision = answer(well, well, photo({BLIGHT: 1}, **oddness))
    assert (decision.status, decision.reason_code) == ("uncertain", "odd_photo")
    assert (decision.crop, decision.ranking) == ("tomato", answer(well).ranking)
    assert "may show a disease" in explain(decision, Catalog(), None)


@given(
    st.lists(st.lists(st.floats(-500, 500), min_size=6, max_size=6), min_size=1, max_size=3),
    st.sampled_from([None, "squash", "tomato"]),
)
def test_rankings_are_sorted_probabilities_and_ok_is_sure(logits, crop):
    decision = answer(*(Evidence(np.array(row), np.zeros(6), 0) for row in logits), crop=crop)
    probabilities = [probability for _, probability in decision.ranking]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)
    assert (decision.status == "ok") == (explain(decision, Catalog(), crop) is None)
    if decision.status == "ok":
        assert probabilities[0] >= 0.85
        assert decision.ranking[0][0] != SQUASH
