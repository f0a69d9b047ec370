"""Set a model's temperature and thresholds, on photos that it has not learnt from."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from leaflens.catalog import is_healthy
from leaflens.datasets.photos import LabelledPhoto
from leaflens.errors import DataError
from leaflens.evaluation.limits import (
    USUAL_SHARE,
    Members,
    border_of,
    non_leaf_limit,
    remoteness_limits,
    upper_quantile,
)
from leaflens.models.backbone import Floats
from leaflens.models.card import Calibration
from leaflens.models.classifier import Evidence
from leaflens.models.decision import decide, softmax

MIN_SURE_PROBABILITY = 0.85
WANTED_RIGHT_WHEN_OK = 0.9
# The first threshold to pass has had luck on its side, so it must pass with 95% confidence.
_STANDARD_ERRORS = 1.645
# The shares of right answers that may be `ok`. A wrong "healthy" costs the most, so it is stricter.
FAMILIAR_SHARE = 0.9
FAMILIAR_HEALTHY_SHARE = 0.75
_LOGIT_TO_STRANGENESS = 1.5


@dataclass(frozen=True)
class _Case:
    evidence: Evidence
    target: int
    photo: LabelledPhoto

    @property
    def is_right(self) -> bool:
        return bool(self.evidence.logits.argmax() == self.target)


def calibrate(
    labels: Sequence[str],
    photos: Sequence[LabelledPhoto],
    evidence: Sequence[Evidence],
    disputed: Container[str] = (),
    non_leaves: Sequence[Evidence] = (),
) -> Calibration:
    """`disputed` names photos whose label cannot say whether an answer was right."""
    cases = [case for case in _cases(labels, photos, evidence) if case.photo.name not in disputed]
    if not cases:
        raise DataError(
            "There are too few separate photos to check a model. Give ten or more of each class, "
            "or add these to a model with --extend."
        )
    logits = np.array([case.evidence.logits for case in cases], np.float64)
    remoteness = np.array([case.evidence.remoteness for case in cases])
    # Easy lab photos must not hide what happens on field photos, so each source has its say.
    sources = np.array([case.photo.source for case in cases])
    each_source = [sources == source for source in set(sources)]
    logit_weight = _logit_weight(cases)
    familiar, recognised = remoteness_limits(remoteness, each_source, non_leaves)
    lenient = Calibration(
        temperature=best_temperature(logits, np.array([case.target for case in cases])),
        sure_probability=MIN_SURE_PROBABILITY,
        logit_weight=logit_weight,
        max_doubt=_max_doubts(labels, cases, logit_weight),
        max_remoteness=recognised,
        max_non_leaf_score=_max_non_leaf_score(cases, each_source),
        max_familiar_remoteness=familiar,
    )
    return _sure_enough_for(cases, labels, lenient)


def extend_calibration(
    old: Calibration,
    labels: Sequence[str],
    photos: Sequence[LabelledPhoto],
    evidence: Sequence[Evidence],
    non_leaves: Sequence[Evidence] = (),
) -> Calibration:
    """Fit the limits to the new photos too. A few dozen hard ones would spoil the temperature."""
    cases = _cases(labels, photos, evidence)
    new = [case for case in cases if labels[case.target] not in old.max_doubt]
    limits = dict.fromkeys(labels, min(old.max_doubt.values()))
    if new:
        limits = _max_doubts(labels, new, old.logit_weight)
    max_score = max(old.max_non_leaf_score, _max_non_leaf_score(_typical(cases)) if cases else 0)
    border = border_of(non_leaves)
    extended = old.model_copy(
        update={
            "max_doubt": limits | old.max_doubt,
            "max_non_leaf_score": max_score,
            "max_remoteness": max(old.max_remoteness, border),
            "max_familiar_remoteness": old.familiar_remoteness,
        }
    )
    return _sure_enough_for(cases, labels, _with_room_for(cases, labels, extended, border))


def _with_room_for(
    cases: list[_Case], labels: Sequence[str], narrow: Calibration, border: float
) -> Calibration:
    """In a space learnt from lab photos, field photos lie far even from each other."""
    usual = float(np.quantile([case.evidence.remoteness for case in cases] or [0], USUAL_SHARE))
    wide = narrow.model_copy(update={"max_familiar_remoteness": min(usual, border)})
    gained = [
        case.is_right
        for case in cases
        if case.evidence.remoteness > narrow.familiar_remoteness
        and decide([case.evidence], labels, wide).status == "ok"
    ]
    return wide if gained and _is_right_enough(np.array(gained)) else narrow


def _sure_enough_for(
    cases: list[_Case], labels: Sequence[str], lenient: Calibration
) -> Calibration:
    """Raise the probability that `ok` needs, until it is right often enough in every source."""
    ok = [case for case in cases if decide([case.evidence], labels, lenient).status == "ok"]
    sure = lenient.sure_probability
    for source in {case.photo.source for case in ok}:
        own = [case for case in ok if case.photo.source == source]
        logits = np.array([case.evidence.logits for case in own], np.float64)
        right = np.array([case.is_right for case in own])
        sure = max(sure, _sure_probability(softmax(logits / lenient.temperature).max(1), right))
    return lenient.model_copy(update={"sure_probability": sure})


def _cases(
    labels: Sequence[str], photos: Sequence[LabelledPhoto], evidence: Sequence[Evidence]
) -> list[_Case]:
    cases = (
        _Case(each, labels.index(photo.label), photo)
        for photo, each in zip(photos, evidence, strict=True)
        if photo.label in labels
    )
    # A class's only photo, once held out, says nothing about the finished model.
    return [case for case in cases if np.isfinite(case.evidence.strangeness[case.target])]


def _typical(cases: list[_Case]) -> list[_Case]:
    return [case for case in cases if case.is_right] or cases


def _logit_weight(cases: list[_Case]) -> float:
    """Put logits on the scale of strangeness."""
    pairs = [(case.evidence, case.target) for case in _typical(cases)]
    strangeness = np.std([each.strangeness[target] for each, target in pairs])
    lead = np.std([each.logits[target] - each.logits.mean() for each, target in pairs])
    return float(_LOGIT_TO_STRANGENESS * strangeness / (lead + 1e-3))


def _max_doubts(labels: Sequence[str], cases: list[_Case], logit_weight: float) -> dict[str, float]:
    cases = _typical(cases)
    doubts = np.array([case.evidence.doubts(logit_weight)[case.target] for case in cases])
    healthy = doubts[[is_healthy(labels[case.target]) for case in cases]]
    usual = upper_quantile(doubts, FAMILIAR_SHARE)
    strict = upper_quantile(healthy if len(healthy) else doubts, FAMILIAR_HEALTHY_SHARE)
    return {label: strict if is_healthy(label) else usual for label in labels}


def _max_non_leaf_score(cases: list[_Case], each_source: Sequence[Members] = ()) -> float:
    scores = np.array([case.evidence.non_leaf_score for case in cases])
    return non_leaf_limit(scores, np.array([case.target for case in cases]), each_source)


def best_temperature(logits: Floats, targets: NDArray[np.intp]) -> float:
    # Platt's soft targets: a faultless handful of photos is no ground for certainty.
    doubt = 1 / (len(targets) + 2)
    classes = logits.shape[1]
    wanted = np.eye(classes)[targets] * (1 - doubt) + doubt / classes

    def loss(log_temperature: float) -> float:
        return -float((wanted * log_softmax(logits / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))


def _sure_probability(probabilities: Floats, right: NDArray[np.bool_]) -> float:
    """The lowest threshold above which answers are right often enough."""
    for threshold in np.arange(round(100 * MIN_SURE_PROBABILITY), 100) / 100:
        answered = right[probabilities >= threshold]
        if not len(answered) or _is_right_enough(answered):
            break
    return float(threshold)


def _is_right_enough(right: NDArray[np.bool_]) -> bool:
    margin = _STANDARD_ERRORS * right.std() / np.sqrt(len(right))
    return bool(right.mean() - margin >= WANTED_RIGHT_WHEN_OK)
