"""The one path from a photo to a network's input. It travels in each model's card."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leaflens.imaging.loader import PhotoSource, load_photo

Fit = Literal["squash", "pad", "crop"]
Box = tuple[float, float, float, float]

_FILTER = Image.Resampling.BICUBIC


@dataclass(frozen=True)
class Preprocessing:
    size: int = 224
    fit: Fit = "squash"

    def pixels(self, source: PhotoSource) -> NDArray[np.uint8]:
        """Return the photo as a size × size × RGB array."""
        image, size = load_photo(source, self.size), self.size
        if self.fit == "crop":
            return np.asarray(image.resize((size, size), _FILTER, self.covered_box(*image.size)))
        if self.fit == "squash":
            return np.asarray(image.resize((size, size), _FILTER))
        width, height = (max(round(side * size / max(image.size)), 1) for side in image.size)
        square = Image.new("RGB", (size, size))
        square.paste(
            image.resize((width, height), _FILTER), ((size - width) // 2, (size - height) // 2)
        )
        return np.asarray(square)

    def covered_box(self, width: int, height: int) -> Box:
        """The part of a photo that the square shows; with padding it reaches past the edges."""
        if self.fit == "squash":
            return (0, 0, width, height)
        side = max(width, height) if self.fit == "pad" else min(width, height)
        return ((width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2)
