"""What does the teacher give crops-lite? python recipes/measure_plain.py DATA

Fine-tunes the same network on the labels alone, and prints its test figures.
"""

from pathlib import Path

from build_crops import LITE, run_in_data_folder, split_all
from finishing import Exported
from measure_crops import measure
from networks import train_network

import leaflens
from leaflens.training.recipe import load_recipe

# Labels alone are soon learnt by heart, so the run is shorter, and its best epoch is kept.
PLAIN = {
    "teacher": None,
    "batch_size": 128,
    "epoch_size": 10_000,
    "label_smoothing": 0.05,
    "stages.1.epochs": 15,
    "stages.1.learning_rate": 1e-3,
}


def train_and_measure(work: Path) -> None:
    whole = split_all()
    learnt = train_network(load_recipe(LITE, PLAIN), whole, {}, work)
    Exported(learnt, whole, {}, work).save(whole, [], work / "plain")
    measure(leaflens.load(work / "plain"), Path())


if __name__ == "__main__":
    run_in_data_folder(train_and_measure, __doc__, "build/plain")
