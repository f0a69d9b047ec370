"""Whether two thumbnails show the same photo."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

# Hard-compressed copies correlate above this, and different leaves on one backdrop far below.
_MIN_CORRELATION = 0.9
_MIN_CENTRE_CORRELATION = 0.85
# In levels of 255.
_MAX_MEAN_DIFFERENCE = 12
_MAX_TINT_DIFFERENCE = 20
_COMPRESSION_NOISE = 0.5


def are_copies(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    first = one.astype(np.float32)
    turns = np.stack([np.rot90(side, turn) for side in (other, other[::-1]) for turn in range(4)])
    differences = np.abs(turns - first).mean(axis=(1, 2, 3))
    if differences.min() > _MAX_MEAN_DIFFERENCE:
        return False
    second = turns[differences.argmin()].astype(np.float32)
    a, b = _detail(first), _detail(second)
    # A fixed frame or pot can outweigh the leaf, so the middle has to agree by itself.
    middle = (slice(len(a) // 4, -len(a) // 4),) * 2
    return (
        _correlation(a, b) >= _MIN_CORRELATION
        and _correlation(a[middle], b[middle]) >= _MIN_CENTRE_CORRELATION
        and _tint_difference(first, second) <= _MAX_TINT_DIFFERENCE
    )


def _detail(thumbnail: NDArray[np.float32]) -> NDArray[np.float32]:
    gray = thumbnail @ np.array([0.299, 0.587, 0.114], np.float32)  # What JPEG keeps sharp.
    return np.asarray(gray - uniform_filter(gray, 3))


def _correlation(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    """Near 1 for the same detail, and for two flat patches, which differ only in noise."""
    floor = _COMPRESSION_NOISE**2
    return float(2 * ((a * b).mean() + floor) / ((a * a).mean() + (b * b).mean() + 2 * floor))


def _tint_difference(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    """The largest local change of colour: a lesion makes one, a gray watermark does not."""
    change = uniform_filter(first - second, (3, 3, 1))
    return float(np.abs(change - change.mean(axis=2, keepdims=True)).max())
