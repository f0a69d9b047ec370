"""Photos decoded once, into a file that every epoch reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leaflens.datasets.photos import LabelledPhoto
from leaflens.imaging.preprocessing import Preprocessing
from leaflens.parallel import map_ahead
from leaflens.progress import track


def decoded_photos(
    photos: Sequence[LabelledPhoto], preprocessing: Preprocessing, file: Path
) -> NDArray[np.uint8]:
    if not file.exists():
        partial = file.with_suffix(".partial")
        shape = (len(photos), preprocessing.size, preprocessing.size, 3)
        store = np.lib.format.open_memmap(partial, "w+", np.uint8, shape)
        decoded = map_ahead(lambda photo: preprocessing.pixels(photo.content()), photos)
        for row, pixels in enumerate(track(decoded, "Decoding", len(photos))):
            store[row] = pixels
        store.flush()
        del store
        partial.replace(file)
    cached: NDArray[np.uint8] = np.load(file, mmap_mode="r")
    return cached
