"""Bring similar vectors together without comparing all pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def similar_blocks(
    vectors: NDArray[np.float32], size: int, rng: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Deal the rows into blocks of at most `size`, by halving them along random directions.

    Close vectors usually share a block, and almost surely do in one of several deals.
    """
    waiting = [np.arange(len(vectors))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= size:
            yield rows
            continue
        first, second = vectors[rng.choice(rows, 2, replace=False)]
        order = np.argsort(vectors[rows] @ (first - second), kind="stable")
        waiting.extend(np.array_split(rows[order], 2))
