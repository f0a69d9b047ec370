"""The one path from a photo to a network's input. It travels in each model's card."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leaflens.imaging.boxes import Box, Mask
from leaflens.imaging.loader import PhotoSource, load_photo

Fit = Literal["squash", "pad", "crop"]
Segmentation = Literal["none", "threshold", "grabcut"]

_FILTER = Image.Resampling.BICUBIC
_LEAF_MARGIN = 0.05


@dataclass(frozen=True)
class View:
    """What a network sees of a photo."""

    pixels: NDArray[np.uint8]
    square: Box
    """Where the pixels lie on the photo; with padding the box reaches past `shown`."""
    shown: Box
    leaf: Mask | None
    """Over the whole photo, if a step looked for the leaf."""


@dataclass(frozen=True)
class Preprocessing:
    size: int = 224
    fit: Fit = "squash"
    segmentation: Segmentation = "none"
    """How the background is found, to be painted black."""
    cut_to_leaf: bool = False
    even_light: bool = False

    @property
    def finds_leaf(self) -> bool:
        return self.segmentation != "none" or self.cut_to_leaf or self.even_light

    @property
    def leaf_finder(self) -> Literal["threshold", "grabcut"]:
        """The other steps need the leaf even when the background stays."""
        return "threshold" if self.segmentation == "none" else self.segmentation

    def pixels(self, source: PhotoSource) -> NDArray[np.uint8]:
        """Return the photo as a size × size × RGB array."""
        return self.view(source).pixels

    def load(self, source: PhotoSource) -> Image.Image:
        """Decode no more of the photo than the steps need."""
        # A leaf that is cut out should not have to be enlarged.
        return load_photo(source, self.size * (2 if self.cut_to_leaf else 1))

    def view(self, source: PhotoSource) -> View:
        image = self.load(source)
        cut, leaf = Box(), None
        if self.finds_leaf:
            image, cut, leaf = self._work_on_leaf(image)
        square = cut.part(Box.of_pixels(self.covered_box(*image.size), *image.size))
        return View(np.asarray(self._fitted(image)), square, square.overlap(cut), leaf)

    def covered_box(self, width: int, height: int) -> tuple[float, float, float, float]:
        """The pixels that the square shows; with padding it reaches past the edges."""
        if self.fit == "squash":
            return (0, 0, width, height)
        side = max(width, height) if self.fit == "pad" else min(width, height)
        return ((width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2)

    def _work_on_leaf(self, image: Image.Image) -> tuple[Image.Image, Box, Mask]:
        # Imported here, since most models need no OpenCV.
        from leaflens.imaging.light import with_even_light
        from leaflens.imaging.segmentation import leaf_mask

        leaf = leaf_mask(image, self.leaf_finder)
        if self.even_light:
            image = with_even_light(image, leaf)
        if self.segmentation != "none":
            image = Image.fromarray(np.asarray(image) * leaf[..., None])
        cut = Box.around(leaf).widened(_LEAF_MARGIN) if self.cut_to_leaf else Box()
        return image.crop(cut.pixels(*image.size)), cut, leaf

    def _fitted(self, image: Image.Image) -> Image.Image:
        size = self.size
        if self.fit != "pad":
            return image.resize((size, size), _FILTER, self.covered_box(*image.size))
        width, height = (max(round(side * size / max(image.size)), 1) for side in image.size)
        square = Image.new("RGB", (size, size))
        square.paste(
            image.resize((width, height), _FILTER), ((size - width) // 2, (size - height) // 2)
        )
        return square
