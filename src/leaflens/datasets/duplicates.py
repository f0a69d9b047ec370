"""Find copies of a photo: exact, resized, recompressed, flipped or turned by right angles.

A short signature, the same for all eight orientations, proposes pairs; their thumbnails decide.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn

from leaflens.datasets.likeness import are_copies
from leaflens.datasets.neighbours import similar_blocks

_FREQUENCIES = 12
_BLOCK_SIZE = 1024
_DEALS = 6
_MIN_SIGNATURE_SIMILARITY = 0.8


def find_copies(digests: Sequence[bytes], thumbnails: NDArray[np.uint8]) -> list[list[int]]:
    """Return the rows of each set of two or more copies, whatever order the rows are in."""
    copies = DisjointSet(range(len(digests)))
    first_with: dict[bytes, int] = {}
    for row, digest in enumerate(digests):
        copies.merge(row, first_with.setdefault(digest, row))
    distinct = np.array([first_with[digest] for digest in sorted(first_with)], dtype=np.intp)
    if len(distinct) > 1:
        _join_near_copies(copies, distinct, thumbnails)
    return sorted(sorted(rows) for rows in copies.subsets() if len(rows) > 1)


def _join_near_copies(
    copies: DisjointSet, rows: NDArray[np.intp], thumbnails: NDArray[np.uint8]
) -> None:
    chunks = np.array_split(rows, len(rows) // _BLOCK_SIZE + 1)
    signatures = np.concatenate([_signatures(thumbnails[chunk]) for chunk in chunks])
    rng = np.random.default_rng(0)
    compared = set()
    for _ in range(_DEALS):
        for block in similar_blocks(signatures, _BLOCK_SIZE, rng):
            members = rows[block].tolist()
            sets = np.array([copies[row] for row in members])
            for one, other in _closest_pairs(signatures[block], sets):
                pair = (members[one], members[other])
                if frozenset(pair) in compared or copies.connected(*pair):
                    continue
                compared.add(frozenset(pair))
                if are_copies(thumbnails[pair[0]], thumbnails[pair[1]]):
                    copies.merge(*pair)


def _signatures(thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
    gray = thumbnails.mean(axis=3, dtype=np.float32)
    # A flip changes only the signs of the spectrum, and a turn also transposes it.
    spectrum = np.abs(dctn(gray, axes=(1, 2), norm="ortho")[:, :_FREQUENCIES, :_FREQUENCIES])
    down, across = np.triu_indices(_FREQUENCIES)
    # Weighted by frequency, or the outline that all leaves share would outweigh the rest.
    weight = np.hypot(down, across).astype(np.float32)
    upper, lower = spectrum[:, down, across] * weight, spectrum[:, across, down] * weight
    halves = [np.maximum(upper, lower), np.minimum(upper, lower)]
    signatures = np.hstack([half - half.mean(axis=1, keepdims=True) for half in halves])
    lengths = np.linalg.norm(signatures, axis=1, keepdims=True)
    return np.asarray(signatures / np.maximum(lengths, 1), dtype=np.float32)


def _closest_pairs(
    signatures: NDArray[np.float32], sets: NDArray[np.intp]
) -> Iterator[tuple[int, int]]:
    """Pair each row with the closest one that is not yet known to be its copy."""
    similarity = signatures @ signatures.T
    similarity[sets[:, None] == sets] = -1
    closest = similarity.argmax(axis=1)
    for row in np.flatnonzero(similarity.max(axis=1) >= _MIN_SIGNATURE_SIMILARITY):
        yield int(row), int(closest[row])
