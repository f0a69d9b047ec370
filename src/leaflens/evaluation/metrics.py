"""Scores from the answers to labelled photos."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from leaflens.evaluation.report import (
    REFUSED,
    CalibrationBin,
    ClassScores,
    Confusion,
    Outcome,
    Share,
)

_Z_95 = 1.959964
_BINS = 10


def share_of(events: Iterable[bool]) -> Share:
    """The share that is true, with Wilson's 95% interval, which holds near 100% too."""
    counts = Counter(map(bool, events))
    count, total = counts[True], counts.total()
    spread = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4)
    centre, scale = count + _Z_95**2 / 2, total + _Z_95**2
    low, high = max((centre - spread) / scale, 0), min((centre + spread) / scale, 1)
    return Share(count=count, total=total, value=count / total, low=low, high=high)


def confusion_of(outcomes: Sequence[Outcome]) -> Confusion:
    pairs = Counter((outcome.label, outcome.answer) for outcome in outcomes)
    rows = sorted({label for label, _ in pairs})
    others = {answer for _, answer in pairs} - set(rows)
    columns = rows + sorted(others, key=lambda answer: (answer == REFUSED, answer))
    counts = [[pairs[row, column] for column in columns] for row in rows]
    return Confusion(rows=rows, columns=columns, counts=counts)


def class_scores(confusion: Confusion) -> list[ClassScores]:
    counts = np.array(confusion.counts)
    scores = []
    for index, label in enumerate(confusion.rows):
        hits, actual, answered = counts[index, index], counts[index].sum(), counts[:, index].sum()
        negatives = counts.sum() - actual
        scores.append(
            ClassScores(
                label=label,
                photos=actual,
                precision=hits / answered if answered else None,
                recall=hits / actual,
                specificity=1 - (answered - hits) / negatives if negatives else None,
                f1=2 * hits / (actual + answered),
            )
        )
    return scores


def calibration_bins(outcomes: Sequence[Outcome]) -> list[CalibrationBin]:
    groups: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.status != "unknown":
            groups.setdefault(min(int(outcome.probability * _BINS), _BINS - 1), []).append(outcome)
    return [
        CalibrationBin(
            probability=sum(outcome.probability for outcome in group) / len(group),
            accuracy=sum(outcome.is_right for outcome in group) / len(group),
            photos=len(group),
        )
        for _, group in sorted(groups.items())
    ]


def calibration_error(bins: Sequence[CalibrationBin]) -> float | None:
    """The mean gap between the stated probability and how often it came true."""
    gaps = sum(abs(each.probability - each.accuracy) * each.photos for each in bins)
    return gaps / sum(each.photos for each in bins) if bins else None


def accuracy_by_share_answered(outcomes: Sequence[Outcome]) -> list[tuple[float, float]]:
    """Accuracy when only the surest photos are answered, at up to 50 shares."""
    surest_first = sorted(outcomes, key=lambda outcome: -outcome.probability)
    hits = np.cumsum([outcome.is_right for outcome in surest_first])
    counts = np.unique(np.ceil(np.linspace(0.02, 1, 50) * len(hits)).astype(int))
    return [(count / len(hits), hits[count - 1] / count) for count in counts]
