"""Rebuild crops-lite from crops: python recipes/build_lite.py DATA

DATA is as for build_crops.py, and so is the split.
"""

from pathlib import Path

from build_crops import HERE, SEED, finish, run_in_data_folder, ship, split_all

from leaflens.training.finetuning.pipeline import tune_backbone
from leaflens.training.recipe import Recipe, load_recipe
from leaflens.training.run import Run
from leaflens.training.trained import embed_all

RECIPE = HERE / "crops-lite.toml"
DESCRIPTION = "Like crops, but small, fast and less often right. Non-commercial use only."


def train(recipe: Recipe, out: Path) -> None:
    run, split = Run(recipe, out, SEED, overwrite=True), split_all()
    tuned = tune_backbone(recipe, split, SEED, out.with_name(run.key(split)))
    finish(run, tuned, split, (embed_all(split.train, tuned.backbone), tuned.validation_embeddings))


def build(work: Path) -> None:
    train(load_recipe(RECIPE), work / "crops-lite")
    ship(work / "crops-lite", DESCRIPTION)


if __name__ == "__main__":
    run_in_data_folder(build, __doc__, "build/crops-lite")
