"""How often is an unfamiliar leaf answered `ok`? python recipes/measure_left_out.py DATA

Trains a short version of the shipped recipe without some crops and diseases, and then shows it
their photos. It uses no test photos.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from build_crops import ALL_SOURCES, HERE, SEED
from figures import show

from leaflens.catalog import is_healthy
from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.models.decision import decide
from leaflens.training.finetuning.pipeline import tune_backbone
from leaflens.training.recipe import load_recipe
from leaflens.training.refit import fit_on_backbone
from leaflens.training.run import Run
from leaflens.training.train import split_photos
from leaflens.training.trained import embed_all

CROPS = ("grape", "pepper", "soybean")
DISEASES = ("apple___powdery_mildew", "tomato___leaf_mold")
SHORT = {
    "epoch_size": 4500,
    "drop_path": 0.1,
    "stages.2.epochs": 4,
    "stages.2.learning_rate": 8e-5,
    "stages.3.epochs": 1,
    "stages.3.frozen": 0.5,
    "stages.3.learning_rate": 1.5e-5,
}


def keep(split: Split, wanted: Callable[[LabelledPhoto], bool]) -> Split:
    # The recipe weighs sources by name, and these are their `train` folders.
    train, validation = (
        [replace(p, source=p.source.removesuffix("/train")) for p in photos if wanted(p)]
        for photos in (split.train, split.validation)
    )
    return replace(split, train=train, validation=validation)


def measure(data: Path, work: Path) -> None:
    recipe = load_recipe(HERE / "crops.toml", SHORT)
    whole = split_photos([data / name / "train" for name in ALL_SOURCES], SEED, 0.2, test_share=0)
    known = keep(whole, lambda photo: not photo.label.startswith(CROPS + DISEASES))
    open_split = keep(known, lambda photo: not photo.source.endswith("apple-china"))
    checkpoints = work / Run(recipe, work, SEED).key(open_split)
    backbone = tune_backbone(recipe, open_split, SEED, checkpoints).backbone
    embeddings = embed_all(known.train, backbone), embed_all(known.validation, backbone)
    trained = fit_on_backbone(backbone, recipe, known, *embeddings)
    classifier = trained.classifier
    for name in CROPS + DISEASES:
        photos = [p for p in (*whole.train, *whole.validation) if p.label.startswith(name)]
        evidence = classifier.examine(embed_all(photos, backbone))
        answers = [decide([each], classifier.labels, trained.calibration) for each in evidence]
        show(f"`{name}`, `ok`", (each.status == "ok" for each in answers))
        if name in DISEASES:
            missed = (each.status == "ok" and is_healthy(each.ranking[0][0]) for each in answers)
            show(f"`{name}`, `ok` and healthy", missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/left-out"), help="for checkpoints")
    arguments = parser.parse_args()
    measure(arguments.data, arguments.work)
