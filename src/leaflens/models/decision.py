"""From the evidence in one plant's photos to a status. Pure, so that it is easy to test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from leaflens.catalog import is_healthy, split_label
from leaflens.models.backbone import Floats
from leaflens.models.card import Calibration
from leaflens.models.classifier import Evidence
from leaflens.models.result import ReasonCode, Status

# Below this probability of the named crop, naming it would make an answer out of nothing.
MIN_NAMED_CROP_PROBABILITY = 0.3
SURE_CROP_PROBABILITY = 0.9
# Past this share of the limit lie few leaves, but most of the non-leaves that would be `ok`.
FAMILIAR_NON_LEAF_SHARE = 0.5


@dataclass(frozen=True)
class Decision:
    status: Status
    reason_code: ReasonCode | None
    ranking: list[tuple[str, float]]
    """Labels with their probabilities, best first; none when the status is `unknown`."""
    crop: str | None = None


def decide(
    photos: Sequence[Evidence],
    labels: Sequence[str],
    calibration: Calibration,
    named_crop: str | None = None,
) -> Decision:
    """Back off from a class to a crop, then to `uncertain`, then to `unknown`."""
    sent = len(photos)
    photos = [photo for photo in photos if calibration.recognises(photo)]
    if not photos:
        return Decision("unknown", "not_recognised", [])
    crops = _crops_of(tuple(labels))
    allowed = crops == named_crop if named_crop else np.ones(len(labels), dtype=bool)
    logits = np.array([photo.logits for photo in photos], np.float64) / calibration.temperature
    each = softmax(np.where(allowed, logits, -np.inf))
    # Photos of one plant are not independent witnesses, so their scores are averaged, not added.
    mean_logits = logits.mean(0)
    probabilities = softmax(np.where(allowed, mean_logits, -np.inf))
    disagree = _disagree(each, int(probabilities.argmax()), labels, calibration)
    if disagree:
        probabilities = each.mean(0)

    order = [int(index) for index in np.argsort(-probabilities, kind="stable") if allowed[index]]
    best, crop = order[0], crops[order[0]]
    crop_probability = softmax(mean_logits)[crops == crop].sum()
    familiar = _is_familiar(photos, best, labels, calibration)

    reason: ReasonCode | None = None
    if named_crop and crop_probability < MIN_NAMED_CROP_PROBABILITY:
        reason = "other_crop"
    elif disagree:
        reason = "photos_disagree"
    elif crop and (crops == crop).sum() == 1 and probabilities[best] > 0.5:
        reason = "one_condition"
    elif not familiar:
        reason = "unfamiliar"
    elif probabilities[best] < calibration.sure_probability:
        reason = "close_call"
    elif len(photos) < sent and is_healthy(labels[best]):
        # The photo that was passed over may show the one sick leaf, past recognition.
        reason = "odd_photo"
    crop_is_sure = familiar and crop_probability >= SURE_CROP_PROBABILITY
    return Decision(
        "uncertain" if reason else "ok",
        reason,
        [(labels[index], float(probabilities[index])) for index in order],
        crop if not reason or crop_is_sure or (named_crop and reason != "other_crop") else None,
    )


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    powers /= powers.sum(-1, keepdims=True)
    return powers


def _is_familiar(
    photos: Sequence[Evidence], best: int, labels: Sequence[str], calibration: Calibration
) -> bool:
    doubts = [photo.doubts(calibration.logit_weight)[best] for photo in photos]
    # In a mean, healthy leaves would hide one with a disease that the model does not know.
    over_photos = max if is_healthy(labels[best]) else fmean
    non_leaf_score = over_photos([photo.non_leaf_score for photo in photos])
    return bool(
        fmean(doubts) <= calibration.max_doubt[labels[best]]
        and over_photos(doubts) <= max(calibration.max_doubt.values())
        and non_leaf_score <= FAMILIAR_NON_LEAF_SHARE * calibration.max_non_leaf_score
        and over_photos([photo.remoteness for photo in photos]) <= calibration.familiar_remoteness
    )


def _disagree(each: Floats, best: int, labels: Sequence[str], calibration: Calibration) -> bool:
    """One sure photo cannot be outvoted, and healthy leaves never hide a sick one."""
    others = [photo for photo in each if photo.argmax() != best]
    if is_healthy(labels[best]):
        return any(photo.max() > 0.5 for photo in others)
    return any(photo.max() >= calibration.sure_probability for photo in others)


@lru_cache(maxsize=16)
def _crops_of(labels: tuple[str, ...]) -> np.ndarray:
    return np.array([split_label(label)[0] for label in labels], dtype=object)
