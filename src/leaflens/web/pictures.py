"""The copies of a photo that are stored and shown."""

import io
from dataclasses import dataclass

from PIL import Image, ImageOps

from leaflens.imaging.loader import load_photo
from leaflens.models.model import Model
from leaflens.web.scans import best_label
from leaflens.web.site import Site
from leaflens.web.storage.tables import Scan

# Enough for a phone's screen and for training, at about 200 kB a photo.
LONGEST_SIDE = 1600
_DECODED_SHORTER_SIDE = 720
_THUMBNAIL_SIZE = (320, 320)


@dataclass(frozen=True)
class Copies:
    """Made from the pixels alone, so they hold no GPS position or other metadata."""

    full: bytes
    thumbnail: bytes
    width: int
    height: int


def make_copies(upload: bytes) -> Copies:
    image = load_photo(upload, _DECODED_SHORTER_SIDE)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    thumbnail = ImageOps.fit(image, _THUMBNAIL_SIZE, Image.Resampling.BILINEAR)
    return Copies(_jpeg(image, 88), _jpeg(thumbnail, 75), image.width, image.height)


def heatmap_model(site: Site, scan: Scan) -> Model | None:
    """Only the very model that judged a scan can show where it looked."""
    model = site.models.get(scan.model)
    is_judge = model is not None and model.fingerprint == scan.model_fingerprint
    return model if is_judge and scan.predictions else None


def draw_heatmap(model: Model, scan: Scan, photo: bytes) -> bytes:
    return _jpeg(model.heatmap(photo, str(best_label(scan))), 80)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
