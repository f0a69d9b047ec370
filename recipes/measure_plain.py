"""What does the teacher give crops-lite? python recipes/measure_plain.py DATA

Fine-tunes the same network on the labels alone, and prints its test figures.
"""

from pathlib import Path

from build_crops import run_in_data_folder
from build_lite import RECIPE, train
from measure_crops import measure

import leaflens
from leaflens.training.recipe import load_recipe

PLAIN = {
    "teacher": None,
    "size": 192,
    "batch_size": 24,
    "source_weights.plantdoc": 4,
    "augmentation.min_area": 0.35,
    "stages.2.epochs": 12,
    "stages.2.weight_decay": 0.02,
}


def train_and_measure(work: Path) -> None:
    train(load_recipe(RECIPE, PLAIN), work / "plain")
    measure(leaflens.load(work / "plain"), Path())


if __name__ == "__main__":
    run_in_data_folder(train_and_measure, __doc__, "build/plain")
