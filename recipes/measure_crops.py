"""Print the test figures of the model card: python recipes/measure_crops.py DATA"""

import argparse
import csv
from pathlib import Path

from figures import show

import leaflens
from leaflens.catalog import split_label
from leaflens.datasets.find import find_dataset
from leaflens.evaluation.scoring import examine_photos
from leaflens.imaging.loader import load_photo

SOURCES = ["plantdoc", "apple-orchard", "apple-china", "plantvillage"]


def labels_of(result: leaflens.Result) -> list[str]:
    return [prediction.label for prediction in result.predictions]


def measure_source(model: leaflens.Model, folder: Path) -> list[bool]:
    """Return whether each photo was refused."""
    name = folder.parent.name
    known = [photo for photo in find_dataset(folder).photos if photo.label in model.labels]
    photos, evidence, _ = examine_photos(model, known)
    cases = [
        (photo.label, split_label(photo.label)[0], [each], model.answer(None, [each], None, 3))
        for photo, each in zip(photos, evidence, strict=True)
    ]
    show(f"`{name}`, top-1", (labels_of(r)[:1] == [label] for label, _, _, r in cases))
    several = {crop for crop, labels in model.crops.items() if len(labels) > 1}
    show(f"`{name}`, answered `ok`", (r.status == "ok" for _, c, _, r in cases if c in several))
    show(
        f"`{name}`, right when `ok`",
        (labels_of(r)[0] == label for label, _, _, r in cases if r.status == "ok"),
    )
    if name == "plantdoc":
        show(f"`{name}`, top-3", (label in labels_of(r) for label, _, _, r in cases))
        show(
            f"`{name}`, top-1 with `--crop`",
            (labels_of(model.answer(None, e, crop, 1)) == [label] for label, crop, e, _ in cases),
        )
        show(
            f"`{name}`, `ok` with a wrong `--crop`",
            (
                model.answer(None, e, wrong, 1).status == "ok"
                for _, crop, e, _ in cases
                for wrong in several - {crop}
            ),
        )
    return [result.status == "unknown" for *_, result in cases]


def measure_shapes(model: leaflens.Model, folder: Path) -> None:
    with (folder / "boxes.csv").open(encoding="utf-8") as table:
        photos = [(load_photo(folder / row["file"]), row["label"]) for row in csv.DictReader(table)]
    for shape, size in (("true shapes", None), ("squashed to 256×256", (256, 256))):
        show(
            f"`leaf-boxes`, {shape}, top-1",
            (
                labels_of(model.predict(photo.resize(size or photo.size), top=1)) == [label]
                for photo, label in photos
            ),
        )


def measure(model: leaflens.Model, data: Path) -> None:
    refused = [each for name in SOURCES for each in measure_source(model, data / name / "test")]
    show("Known leaves refused", refused)
    scenes, rice = (
        [result.status for result in leaflens.predict_files(data / "unknown" / name, model)]
        for name in ("scenes", "rice")
    )
    show("`unknown/scenes` refused", (status == "unknown" for status in scenes))
    show("`unknown/scenes` answered `ok`", (status == "ok" for status in scenes))
    show("`unknown/rice` answered `ok`", (status == "ok" for status in rice))
    measure_shapes(model, data / "leaf-boxes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="crops")
    arguments = parser.parse_args()
    measure(leaflens.load(arguments.model), arguments.data)
