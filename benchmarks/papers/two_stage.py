"""Two-stage transfer on three maize diseases: python benchmarks/papers/two_stage.py DATA"""

from dataclasses import replace

import numpy as np
from PIL import Image
from study import SEED, Entry, Study, our_recipes

from leaflens.datasets.photos import LabelledPhoto
from leaflens.datasets.split import Split
from leaflens.training.augmentation import augment
from leaflens.training.recipe import load_recipe
from leaflens.training.train import split_photos

LABELS = ("maize___common_rust", "maize___northern_leaf_blight", "maize___gray_leaf_spot")
DENSENET = "two-stage-densenet121"
FROZEN, UNFROZEN = (stage.model_dump() for stage in load_recipe(DENSENET).stages)
# The rate falls on a plateau, and a stage ends once that has not helped either.
SHORT = UNFROZEN | {"epochs": 14, "patience": 4}
SCHEDULE = {"epoch_size": 384}
TWO_STAGES = SCHEDULE | {"stages": [FROZEN, SHORT]}
ENTRIES = [
    Entry("densenet121", DENSENET, TWO_STAGES),
    Entry("densenet121-never-frozen", DENSENET, SCHEDULE | {"stages": [SHORT]}),
    Entry("densenet121-scratch", DENSENET, SCHEDULE | {"stages": [SHORT], "pretrained": False}),
    *our_recipes(**SCHEDULE),
    *(
        Entry(f"{name}-frozen", f"two-stage-{name}", {"copies": 1, "stages": [first]})
        for name in ("densenet121", "resnet50", "inception-v3", "vgg16", "resnet101")
        for first in [load_recipe(f"two-stage-{name}").stages[0].model_dump()]
    ),
]
# The copies are on the disk already, segmented and augmented.
LEAKY = Entry(
    "densenet121-leaky",
    DENSENET,
    TWO_STAGES | {"copies": 1, "segmentation": "none", "augmentation": {}},
)


def augment_then_split(study: Study, split: Split) -> Split:
    """The paper's order, which puts copies of one photo on both sides. Never train this way."""
    recipe, rng = load_recipe(DENSENET), np.random.default_rng(SEED)
    folder = study.work / "copies"
    folder.mkdir(parents=True, exist_ok=True)
    copies: list[LabelledPhoto] = []
    for photo in (*split.train, *split.validation, *split.test):
        plain = recipe.preprocessing.pixels(photo.content())
        for copy in range(recipe.copies):
            pixels = augment(plain, recipe.size, recipe.augmentation, rng) if copy else plain
            file = folder / f"{len(copies)}.jpg"
            Image.fromarray(pixels).save(file, quality=95)
            copies.append(replace(photo, name=file.name, location=file))
    shuffled = [copies[row] for row in rng.permutation(len(copies))]
    train_end, test_start = len(copies) * 7 // 10, len(copies) * 9 // 10
    numbers = {photo.name: number for number, photo in enumerate(copies)}
    return replace(
        split,
        train=shuffled[:train_end],
        # As many as the honest split has; the rest of the paper's 20% would only slow each epoch.
        validation=shuffled[train_end:test_start][: len(split.validation)],
        test=shuffled[test_start:],
        family=numbers,
        digests=numbers,
    )


if __name__ == "__main__":
    study = Study.from_command_line(__doc__, "two-stage")
    whole = split_photos(study.data / "plantvillage", SEED, 0.125, test_share=0)
    maize = whole.only(lambda photo: photo.label in LABELS)
    study.measure(ENTRIES, maize)
    if study.includes(LEAKY.name):
        study.measure([LEAKY], augment_then_split(study, maize))
