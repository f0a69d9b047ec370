"""Rebuild crops-lite from crops: python recipes/build_lite.py DATA

DATA is as for build_crops.py, and so is the split.
"""

from pathlib import Path

from build_crops import HERE, SEED, finish, run_in_data_folder, ship, split_all

from leaflens.training.finetuning.pipeline import tune_backbone
from leaflens.training.recipe import load_recipe
from leaflens.training.run import Run
from leaflens.training.trained import embed_all

DESCRIPTION = "Like crops, but small, fast and less often right. Non-commercial use only."


def build(work: Path) -> None:
    run = Run(load_recipe(HERE / "crops-lite.toml"), work / "crops-lite", SEED, overwrite=True)
    split = split_all()
    tuned = tune_backbone(run.recipe, split, SEED, work / run.key(split))
    finish(run, tuned, split, (embed_all(split.train, tuned.backbone), tuned.validation_embeddings))
    ship(run.out, DESCRIPTION)


if __name__ == "__main__":
    run_in_data_folder(build, __doc__, "build/crops-lite")
