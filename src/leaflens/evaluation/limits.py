"""How unlike its training photos a picture may be before a model refuses it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leaflens.models.backbone import Floats
from leaflens.models.classifier import Evidence
from leaflens.models.decision import FAMILIAR_NON_LEAF_SHARE

# The shares of known leaves that must not be `unknown`.
KNOWN_SHARE = 0.995
KNOWN_SHARE_OF_EACH_SOURCE = 0.99
USUAL_SHARE = 0.95
# Very uniform photos would set a limit that refuses sound leaves. Non-leaves lie beyond 1.
_LOWEST_MAX_REMOTENESS = 0.85
# Real pictures of no leaf begin at these shares of the made-up ones' remoteness.
_OF_MEDIAN_DRAWING, _OF_NEAREST = 0.7, 0.9
# A lower limit would refuse more leaves from other cameras, and hardly any more non-leaves.
_LOWEST_MAX_NON_LEAF_SCORE = 0.3

Members = NDArray[np.bool_]


def remoteness_limits(
    leaves: Floats, each_source: Sequence[Members], non_leaves: Sequence[Evidence]
) -> tuple[float, float]:
    """Return how remote a photo may be and still be `ok`, and still not be `unknown`."""
    limit = max(_LOWEST_MAX_REMOTENESS, float(np.exp(_limit(np.log(leaves), each_source))))
    usual = max(float(np.quantile(leaves[own], USUAL_SHARE)) for own in each_source)
    if not non_leaves or np.median([each.remoteness for each in non_leaves]) <= usual:
        return limit, limit
    # The limit stops short of other cameras' leaves if the photos are alike, and reaches the
    # non-leaves if they are few. The drawings show where the border really lies.
    border = border_of(non_leaves)
    return min(limit, max(border, usual)), max(limit, border)


def border_of(non_leaves: Sequence[Evidence]) -> float:
    remoteness = [each.remoteness for each in non_leaves] or [0]
    return min(_OF_MEDIAN_DRAWING * float(np.median(remoteness)), _OF_NEAREST * min(remoteness))


def non_leaf_limit(
    scores: Floats, targets: NDArray[np.intp], each_source: Sequence[Members] = ()
) -> float:
    # A class that looks little like a leaf, such as bare soil, must still be able to be `ok`.
    oddest = max(float(np.quantile(scores[targets == each], 0.75)) for each in set(targets))
    return max(
        _LOWEST_MAX_NON_LEAF_SCORE, _limit(scores, each_source), oddest / FAMILIAR_NON_LEAF_SHARE
    )


def upper_quantile(values: Floats, share: float) -> float:
    return float(np.quantile(values, share, method="higher"))


def _limit(values: Floats, each_source: Sequence[Members] = ()) -> float:
    """What known leaves seldom exceed. The fewer they are, the more of the tail is unseen."""
    parts = [(values[own], KNOWN_SHARE_OF_EACH_SOURCE) for own in each_source]
    return max(
        upper_quantile(part, share) + float(3 * part.std() / np.sqrt(len(part)))
        for part, share in [(values, KNOWN_SHARE), *parts]
    )
