"""Bit depths, transparency and colour profiles."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def to_plain_mode(image: Image.Image) -> Image.Image:
    """Return 8-bit gray, RGB or CMYK, with transparent parts on white."""
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep gray images instead of scaling them.
        values = np.asarray(image, dtype=np.float32)
        scale = 255 if image.mode == "F" else 1 / 257
        return Image.fromarray(np.rint(values * scale).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper.convert("L") if image.mode in ("L", "LA") else paper
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Return a new RGB image, converted from its embedded profile if it has a usable one."""
    transform = _transform_from(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform_from(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            # Without its one-pixel cache a transform can be shared between threads.
            flags=ImageCms.Flags.NOCACHE,
        )
    except (OSError, ImageCms.PyCMSError):
        return None  # Viewers ignore a broken profile too.
