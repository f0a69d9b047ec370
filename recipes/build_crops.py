"""Rebuild the shipped models: python recipes/build_crops.py DATA

DATA holds plantdoc, plantvillage, apple-orchard and apple-china, each with `train` and `test`.
The test parts only show which training photos are copies of theirs, and give the final scores.
"""

import argparse
import contextlib
import tomllib
from collections.abc import Callable
from pathlib import Path

from finishing import Exported, ship
from networks import SEED, Learnt, second_opinions, train_network

from leaflens.datasets.split import Split
from leaflens.models.card import Credit
from leaflens.training.finetuning.trunk import credit_for
from leaflens.training.opinions import Opinions
from leaflens.training.recipe import Recipe, load_recipe
from leaflens.training.train import split_photos

HERE = Path(__file__).resolve().parent
TEACHER, CROPS, LITE = (HERE / f"{name}.toml" for name in ("crops-teacher", "crops", "crops-lite"))
OPEN_SOURCES = ["plantdoc", "plantvillage", "apple-orchard"]
ALL_SOURCES = [*OPEN_SOURCES, "apple-china"]
DESCRIPTIONS = {
    "crops": "Leaf diseases. Non-commercial use only, because of apple-china.",
    "crops-open": "Leaf diseases, without the non-commercial data.",
    "crops-lite": "Like crops, but small, fast and less often right. Non-commercial use only.",
}
VALIDATION_SHARE = 0.1


def only(split: Split, sources: list[str]) -> Split:
    return split.only(lambda photo: photo.source in sources)


def split_all() -> Split:
    return split_photos(ALL_SOURCES, SEED, VALIDATION_SHARE, test_share=0)


def field_opinions(split: Split) -> Opinions:
    """Field photos are few, and some of their labels are wrong. The others need no opinion."""
    return second_opinions(load_recipe(TEACHER), only(split, ["plantdoc"]))


def train_backbone(recipe: Recipe, split: Split, opinions: Opinions, work: Path) -> Learnt:
    """It never sees the non-commercial photos, so that crops and crops-open can share it."""
    split = only(split, OPEN_SOURCES)
    tutor = train_network(load_recipe(TEACHER), split, opinions, work).as_tutor(split, opinions)
    return train_network(recipe, split, opinions, work, tutor)


def credits_of(sources: list[str]) -> list[Credit]:
    credits = tomllib.loads((HERE / "credits.toml").read_text(encoding="utf-8"))
    return [Credit(name=name, **credits[name]) for name in ["DINOv2", *sources]]


def ship_crops(backbone: Learnt, whole: Split, opinions: Opinions, work: Path) -> None:
    exported = Exported(backbone, whole, opinions, work)
    for name, sources in (("crops", ALL_SOURCES), ("crops-open", OPEN_SOURCES)):
        exported.save(only(whole, sources), credits_of(sources), work / name)
        ship(work / name, DESCRIPTIONS[name], shares_graph=name == "crops-open")


def ship_lite(lite: Learnt, whole: Split, opinions: Opinions, work: Path) -> None:
    credits = [credit_for(lite.network.trunk), *credits_of(ALL_SOURCES)]
    Exported(lite, whole, opinions, work).save(whole, credits, work / "crops-lite")
    ship(work / "crops-lite", DESCRIPTIONS["crops-lite"])


def build(work: Path) -> None:
    whole = split_all()
    opinions = field_opinions(whole)
    backbone = train_backbone(load_recipe(CROPS), whole, opinions, work)
    ship_crops(backbone, whole, opinions, work)
    tutor = backbone.as_tutor(whole, opinions)
    ship_lite(train_network(load_recipe(LITE), whole, opinions, work, tutor), whole, opinions, work)


def run_in_data_folder(job: Callable[[Path], None], description: str, work: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path(work), help="for checkpoints")
    arguments = parser.parse_args()
    work_folder = arguments.work.resolve()
    # From here, photos are named without this computer's paths.
    with contextlib.chdir(arguments.data):
        job(work_folder)


if __name__ == "__main__":
    run_in_data_folder(build, __doc__, "build/crops")
