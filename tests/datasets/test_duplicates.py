import random

import numpy as np
import pytest
from PIL import Image, ImageDraw
from synthetic import TOY_CLASSES, draw_leaf, encode

from leaflens.datasets.duplicates import find_copies
from leaflens.datasets.fingerprints import make_thumbnail


def copies_among(files):
    return find_copies(files, np.stack([make_thumbnail(file) for file in files]))


@pytest.mark.parametrize("turn", list(Image.Transpose))
def test_a_turned_resized_and_recompressed_copy_is_found(turn):
    leaves = [draw_leaf(seed=seed, size=(400, 300)) for seed in range(3)]
    copy = encode(leaves[1].resize((150, 112)).transpose(turn), quality=40)
    assert copies_among([*map(encode, leaves), copy]) == [[1, 3]]


def test_many_copies_of_one_photo_are_one_set():
    leaf = draw_leaf()
    files = [
        encode(leaf.resize((side, side)).transpose(turn))
        for side in range(100, 260, 20)
        for turn in Image.Transpose
    ]
    assert copies_among(files) == [list(range(len(files)))]


def test_different_leaves_are_not_copies():
    files = [encode(draw_leaf(label, seed)) for label in TOY_CLASSES for seed in range(25)]
    assert copies_among(files) == []


def test_one_outline_on_white_with_other_spots_is_not_a_copy():
    def spotted(seed, colour):
        image, rng = Image.new("RGB", (256, 256), "white"), random.Random(seed)
        pen = ImageDraw.Draw(image)
        pen.ellipse((40, 20, 216, 236), fill="forestgreen")
        for _ in range(6):
            pen.circle((rng.randint(80, 176), rng.randint(70, 186)), 7, fill=colour)
        return encode(image)

    files = [spotted(seed, colour) for seed in range(15) for colour in ("orange", "silver")]
    assert copies_among(files) == []


def test_blank_pictures_are_copies_only_when_their_bytes_are():
    files = [encode(Image.new("RGB", (64, 64), (0, green, 0))) for green in (100, 104, 100)]
    assert copies_among(files) == [[0, 2]]


def test_copies_are_found_among_more_photos_than_are_compared_at_once():
    thumbnails = np.random.default_rng(0).integers(0, 256, (3000, 32, 32, 3), np.uint8)
    thumbnails[-50:] = np.rot90(thumbnails[:50], axes=(1, 2)) | 3
    digests = [str(row).encode() for row in range(3000)]
    assert find_copies(digests, thumbnails) == [[row, 2950 + row] for row in range(50)]
