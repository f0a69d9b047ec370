"""Does a quick model refuse another camera's leaves? python recipes/measure_other_cameras.py DATA

Trains on one collection at a time. Shows each model its test leaves in another light, the same
classes from the other collections, and the scenes.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from build_crops import ALL_SOURCES, run_in_data_folder
from figures import show
from PIL import Image, ImageEnhance, ImageFilter

import leaflens
from leaflens.datasets.find import find_dataset
from leaflens.imaging.boxes import Box
from leaflens.imaging.loader import PhotoSource, load_photo
from leaflens.models.classifier import Evidence
from leaflens.parallel import map_ahead

SOURCES = ["apple-orchard", "apple-china", "plantvillage"]
WARM_LIGHT = np.array([1, 0.85, 0.65])


def in_other_light(photo: PhotoSource) -> Image.Image:
    """Closer, softer, paler and warmer."""
    image = load_photo(photo)
    image = image.crop(Box().widened(-0.13).pixels(*image.size))
    image = ImageEnhance.Color(image.filter(ImageFilter.GaussianBlur(0.8))).enhance(0.75)
    return Image.fromarray((np.asarray(image) * WARM_LIGHT).astype(np.uint8))


def with_one_limit(model: leaflens.Model) -> leaflens.Model:
    """It refuses every photo that is too far off to be `ok`."""
    limits = model.card.calibration
    narrow = limits.model_copy(update={"max_remoteness": limits.familiar_remoteness})
    return replace(model, card=model.card.model_copy(update={"calibration": narrow}))


def report(
    name: str, model: leaflens.Model, evidence: list[Evidence], truth: Sequence[str] = ()
) -> None:
    for kind, each in (("one limit", with_one_limit(model)), ("two limits", model)):
        results = [each.answer(None, [found], None, 1) for found in evidence]
        for status in ("unknown", "ok"):
            show(f"{name}, {kind}: `{status}`", (result.status == status for result in results))
        if truth:
            answers = ([best.label for best in result.predictions] for result in results)
            show(f"{name}, {kind}: top-1", map(list.__contains__, answers, truth))


def measure(work: Path) -> None:
    tests = {name: find_dataset(Path(name, "test")).photos for name in ALL_SOURCES}
    for source in SOURCES:
        model = leaflens.train(source, work / source, overwrite=True)
        own = [photo for photo in tests[source] if photo.label in model.labels]
        others = [photo for name in tests.keys() - {source} for photo in tests[name]]
        others = [photo for photo in others if photo.label in model.labels]
        for name, photos, change in (
            ("other light", own, in_other_light),
            ("other collections", others, load_photo),
        ):
            evidence = map_ahead(model.examine, (change(photo.content()) for photo in photos))
            report(f"`{source}`, {name}", model, list(evidence), [photo.label for photo in photos])
        scenes = map_ahead(model.examine, sorted(Path("unknown/scenes").glob("*.jpg")))
        report(f"`{source}`, scenes", model, list(scenes))


if __name__ == "__main__":
    run_in_data_folder(measure, __doc__, "build/other-cameras")
