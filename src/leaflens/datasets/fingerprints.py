"""Decode each photo once, and keep just enough to recognise its copies."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leaflens.datasets.photos import LabelledPhoto, Skipped
from leaflens.errors import PhotoError
from leaflens.imaging.loader import load_photo
from leaflens.parallel import map_ahead
from leaflens.progress import track

THUMBNAIL_SIDE = 32
# JPEG's reduced decoding rounds the size up, which would shift a thumbnail made from fewer pixels.
_DECODED_SIDE = 4 * THUMBNAIL_SIDE


@dataclass(frozen=True)
class Fingerprints:
    """Row by row for the readable photos."""

    photos: list[LabelledPhoto]
    digests: list[bytes]
    thumbnails: NDArray[np.uint8]
    unreadable: list[Skipped]


def take_fingerprints(photos: Sequence[LabelledPhoto]) -> Fingerprints:
    readable, unreadable = [], []
    digests: list[bytes] = []
    thumbnails = np.empty((len(photos), THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), np.uint8)
    outcomes = track(map_ahead(_fingerprint, photos), "Reading photos", len(photos))
    for photo, outcome in zip(photos, outcomes, strict=True):
        if isinstance(outcome, Skipped):
            unreadable.append(outcome)
            continue
        digest, thumbnails[len(digests)] = outcome
        digests.append(digest)
        readable.append(photo)
    return Fingerprints(readable, digests, thumbnails[: len(digests)], unreadable)


def short_digest(sha256: bytes) -> int:
    """The form in which a model remembers its training files."""
    return int.from_bytes(sha256[:8])


def make_thumbnail(content: Path | bytes) -> NDArray[np.uint8]:
    image = load_photo(content, _DECODED_SIDE)
    return np.asarray(image.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR))


def _fingerprint(photo: LabelledPhoto) -> tuple[bytes, NDArray[np.uint8]] | Skipped:
    try:
        content = photo.content()
        thumbnail = make_thumbnail(content)
        data = content if isinstance(content, bytes) else content.read_bytes()
    except (PhotoError, OSError) as error:
        return Skipped(photo.name, str(error))
    return hashlib.sha256(data).digest(), thumbnail
