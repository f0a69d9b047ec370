"""Drawn leaves, so that tests need no real photos."""

import io
import random
import zlib

from PIL import Image, ImageDraw

# Label -> (leaf shape, spot colour). Squash has one condition, so it is never answered `ok`.
TOY_CLASSES = {
    "apple___healthy": ("oval", None),
    "apple___rust": ("oval", (240, 130, 20)),
    "apple___scab": ("oval", (25, 20, 15)),
    "maize___healthy": ("blade", None),
    "maize___common_rust": ("blade", (200, 50, 20)),
    "squash___powdery_mildew": ("lobed", (245, 245, 245)),
}


def draw_leaf(label="apple___rust", seed=0, size=(256, 256)):
    """A different picture for each label and seed, on mottled soil."""
    shape, spot = TOY_CLASSES[label]
    rng = random.Random(zlib.crc32(f"{label}{seed}".encode()))
    soil = Image.frombytes("L", (7, 7), bytes(rng.randint(70, 210) for _ in range(49)))
    image = soil.resize((256, 256), Image.Resampling.BICUBIC).convert("RGB")
    pen = ImageDraw.Draw(image)
    x, y = rng.randint(110, 146), rng.randint(110, 146)
    green = (rng.randint(40, 70), rng.randint(130, 170), rng.randint(30, 60))
    wide, tall = (rng.randint(28, 34), 125) if shape == "blade" else (rng.randint(65, 80), 95)
    if shape == "lobed":
        pen.regular_polygon((x, y, 105), 3, rotation=rng.randint(0, 30), fill=green)
        pen.regular_polygon((x, y, 105), 3, rotation=rng.randint(60, 75), fill=green)
    else:
        pen.ellipse((x - wide, y - tall, x + wide, y + tall), fill=green)
    pen.line((x, y - tall * 0.8, x, y + tall * 0.8), fill=(170, 210, 120), width=3)
    for _ in range(14 if spot else 0):
        centre = (x + rng.uniform(-0.6, 0.6) * wide, y + rng.uniform(-0.6, 0.6) * tall)
        pen.circle(centre, rng.randint(4, 8), fill=spot)
    return image.resize(size, Image.Resampling.BICUBIC)


def draw_noise(seed=0):
    """Nothing like a leaf."""
    return Image.frombytes("RGB", (256, 256), random.Random(seed).randbytes(256 * 256 * 3))


def encode(image, format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def write_leaves(folder, labels=TOY_CLASSES, count=12, first_seed=0):
    """Write one class folder for each label and return the folder above them."""
    for label in labels:
        (folder / label).mkdir(parents=True, exist_ok=True)
        for seed in range(first_seed, first_seed + count):
            draw_leaf(label, seed).save(folder / label / f"{seed}.jpg", quality=90)
    return folder
