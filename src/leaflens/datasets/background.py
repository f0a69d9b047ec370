"""Whether the edges of the photos give the class away, so that a model can ignore the leaf."""

import colorsys
from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.stats import fisher_exact
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from leaflens.datasets.findings import BorderScore, Shortcut

_FEWEST_PHOTOS = 8
_MOST_PHOTOS = 4000
_BORDER_PIXELS = 2
# Colours are compared by their most different channel, in levels of 255.
_SAME_COLOUR = 24
_SIMILAR_COLOUR = 48
_MIN_BORDER_SHARE = 0.1
_MIN_SHARE_GAP = 0.6
_MAX_P_VALUE = 0.001
_HUES = ("red", "yellow", "green", "blue", "blue", "purple")


def inspect_backgrounds(
    thumbnails: NDArray[np.uint8], labels: list[str]
) -> tuple[BorderScore | None, list[Shortcut]]:
    """Give one photo of each set of copies. Classes with few photos are not judged."""
    rows = _sample(labels)
    if not rows:
        return None, []
    sample, classes = thumbnails[rows].astype(np.int16), np.array(labels)[rows]
    side = sample.shape[1]
    is_border = np.ones((side, side), bool)
    is_border[_BORDER_PIXELS:-_BORDER_PIXELS, _BORDER_PIXELS:-_BORDER_PIXELS] = False
    borders = sample[:, is_border]
    middle = slice(3 * side // 8, 5 * side // 8)
    leaves = np.median(sample[:, middle, middle], axis=(1, 2)).astype(np.int16)
    # A leaf that fills the frame is no background, however well its colour tells the class.
    is_background = np.abs(borders - leaves[:, None]).max(axis=2) > _SAME_COLOUR
    shortcuts = [_shortcut(str(c), classes, borders, is_background) for c in np.unique(classes)]
    return _score(borders, classes), [shortcut for shortcut in shortcuts if shortcut]


def _sample(labels: list[str]) -> list[int]:
    judged = {label for label, count in Counter(labels).items() if count >= _FEWEST_PHOTOS}
    if len(judged) < 2:
        return []
    most = max(2 * _FEWEST_PHOTOS, _MOST_PHOTOS // len(judged))
    taken: Counter[str] = Counter()
    rows = []
    for row in np.random.default_rng(0).permutation(len(labels)).tolist():
        taken[labels[row]] += 1
        if labels[row] in judged and taken[labels[row]] <= most:
            rows.append(row)
    return rows


def _score(borders: NDArray[np.int16], classes: NDArray[np.str_]) -> BorderScore:
    tints = borders - np.roll(borders, 1, axis=2)
    spread = np.percentile(np.dstack([borders, tints]), [5, 25, 50, 75, 95], axis=1)
    features = np.hstack(list(spread))
    forest = RandomForestClassifier(30, min_samples_leaf=2, class_weight="balanced", random_state=0)
    accuracy = cross_val_score(forest, features, classes, cv=4, scoring="balanced_accuracy").mean()
    return BorderScore(round(float(accuracy), 3), round(1 / len(set(classes)), 3))


def _shortcut(
    label: str,
    classes: NDArray[np.str_],
    borders: NDArray[np.int16],
    is_background: NDArray[np.bool_],
) -> Shortcut | None:
    own = classes == label
    pixels = borders[own][is_background[own]]
    if not len(pixels):
        return None
    colour = _commonest_colour(pixels)
    distance = np.abs(borders - colour).max(axis=2)
    near = (distance[own] <= _SAME_COLOUR) & is_background[own]
    has = near.mean(axis=1) >= _MIN_BORDER_SHARE
    # Looser for the other classes, so that a slightly darker sheet of paper is the same sheet.
    others_have = (distance[~own] <= _SIMILAR_COLOUR).mean(axis=1) >= _MIN_BORDER_SHARE
    if has.mean() - others_have.mean() < _MIN_SHARE_GAP:
        return None
    counts = [[seen.sum(), (~seen).sum()] for seen in (has, others_have)]
    if fisher_exact(counts).pvalue > _MAX_P_VALUE:
        return None
    shares = (round(float(seen.mean()), 3) for seen in (has, others_have))
    return Shortcut(label, _colour_name(colour), *shares)


def _commonest_colour(pixels: NDArray[np.int16]) -> NDArray[np.int16]:
    cells = (pixels // 32) @ np.array([64, 8, 1])
    commonest = pixels[cells == np.bincount(cells).argmax()]
    return np.asarray(np.median(commonest, axis=0), np.int16)


def _colour_name(colour: NDArray[np.int16]) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(colour / 255))
    if value < 0.2:
        return "black"
    if saturation < 0.2:
        return "white" if value > 0.8 else "gray"
    return "brown" if 0.03 < hue < 0.13 else _HUES[round(hue * 6) % 6]
