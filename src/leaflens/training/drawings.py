"""Random pictures of no leaf. They show a model in which direction non-leaves lie."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from leaflens.models.backbone import Backbone, Floats
from leaflens.models.classifier import Classifier, Evidence
from leaflens.parallel import map_ahead

# Enough for their median distance. Learning a score from them takes hundreds.
_FEW = 32
_BLANK_COLOURS = ("forestgreen", "olivedrab", "saddlebrown", "gray")


def examine_non_leaves(backbone: Backbone, classifier: Classifier) -> list[Evidence]:
    """A few drawings, and blank pictures, which a convolutional network may place much nearer."""
    blanks = [np.asarray(Image.new("RGB", (8, 8), colour)) for colour in _BLANK_COLOURS]
    return classifier.examine(_embed(backbone, [*_drawings(256, _FEW), *blanks]))


def embed_non_leaves(backbone: Backbone, count: int) -> Floats | None:
    return _embed(backbone, _drawings(backbone.preprocessing.size, count)) if count else None


def _embed(backbone: Backbone, pictures: Iterable[NDArray[np.uint8]]) -> Floats:
    return np.array([each.embedding for each in map_ahead(backbone.features, pictures)])


def _drawings(side: int, count: int) -> Iterable[NDArray[np.uint8]]:
    """The same for every model."""
    return (draw_non_leaf(side, np.random.default_rng(number)) for number in range(count))


def draw_non_leaf(side: int, rng: Generator) -> NDArray[np.uint8]:
    """Like a street or a room: boxes, rows of boxes, lines and blobs, in mostly dull colours."""
    image = Image.new("RGB", (1, 2))
    image.putdata([_colour(rng), _colour(rng)])
    image = image.resize((side, side), Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image)
    for reach in np.sort(side * 0.03 ** rng.random(int(3 * 40 ** rng.random())))[::-1]:
        extent = reach * rng.uniform(0.15, 1, 2)
        corner, colour = rng.uniform(0, side, 2) - extent / 2, _colour(rng)
        points = (corner + extent * rng.uniform(-0.5, 1.5, (4, 2))).ravel().tolist()
        match rng.integers(5):
            case 0:
                pen.rectangle([*corner, *corner + extent], colour)
            case 1:
                pen.ellipse([*corner, *corner + extent], colour)
            case 2:
                pen.polygon(points, colour)
            case 3:
                pen.line(points, colour, int(rng.integers(1, 4)))
            case _:
                counts = rng.integers(1, 8, 2)
                step = 2 * extent / counts
                for place in np.ndindex(*counts):
                    start = corner + step * place
                    pen.rectangle([*start, *start + step * 0.6], colour)
    grain = sum(_noise(side, cells, rng) for cells in (3, 9, 27, 81))
    return np.asarray((np.asarray(image) * np.exp(grain)[..., None]).clip(0, 255), np.uint8)


def _colour(rng: Generator) -> tuple[int, ...]:
    tint = rng.normal(size=3) * 70 * rng.random() ** 2
    return tuple((rng.uniform(10, 245) + tint).clip(0, 255).astype(int).tolist())


def _noise(side: int, cells: int, rng: Generator) -> NDArray[np.float32]:
    values = rng.standard_normal((cells, cells), np.float32) * 0.25 * rng.random() ** 2
    return np.asarray(Image.fromarray(values).resize((side, side), Image.Resampling.BICUBIC))
