"""What does the non-leaf score add? python recipes/measure_non_leaves.py DATA

Trains three convolutional networks briefly, and shows each its test leaves and the scenes.
"""

from dataclasses import replace
from pathlib import Path

from build_crops import run_in_data_folder
from figures import show

import leaflens

RESNET = {"backbone": "resnet18.a1_in1k", "size": 128, "stages.*.epochs": 3}
RUNS = {
    "finetune": ("apple-orchard", RESNET | {"stages.2.learning_rate": 5e-4}),
    "two-stage-resnet50": ("apple-china", RESNET | {"copies": 1, "stages.*.learning_rate": 3e-4}),
    "inception-slim": ("apple-china", {"size": 128, "epoch_size": 1000, "stages.1.epochs": 8}),
}


def measure(work: Path) -> None:
    for recipe, (source, overrides) in RUNS.items():
        out = work / recipe
        model = leaflens.train(source, out, recipe=recipe, overrides=overrides, overwrite=True)
        unscored = replace(model, classifier=replace(model.classifier, non_leaf_weights=None))
        for name, each in ((f"`{recipe}`, without", unscored), (f"`{recipe}`, with", model)):
            for folder in ("unknown/scenes", f"{source}/test"):
                statuses = [result.status for result in leaflens.predict_files(folder, each)]
                for wanted in ("unknown", "ok"):
                    show(f"{name}: {folder}, `{wanted}`", (found == wanted for found in statuses))


if __name__ == "__main__":
    run_in_data_folder(measure, __doc__, "build/non-leaves")
