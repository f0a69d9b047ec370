"""Rebuild crops and crops-open: python recipes/build_crops.py DATA

DATA holds plantdoc, plantvillage, apple-orchard and apple-china, each with `train` and `test`.
The test parts only show which training photos are copies of theirs, and give the final scores.
"""

import argparse
import contextlib
import shutil
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from leaflens.datasets.split import Split
from leaflens.models import folder as models
from leaflens.models.backbone import Backbone, Floats
from leaflens.models.card import Credit
from leaflens.training.drawings import embed_non_leaves
from leaflens.training.finetuning.export import quantise_graph
from leaflens.training.finetuning.pipeline import Tuned, tune_backbone
from leaflens.training.recipe import Recipe, load_recipe
from leaflens.training.refit import fit_last_layer, fit_on_backbone
from leaflens.training.run import Run
from leaflens.training.train import split_photos
from leaflens.training.trained import embed_all

HERE = Path(__file__).resolve().parent
OPEN_SOURCES = ["plantdoc", "plantvillage", "apple-orchard"]
ALL_SOURCES = [*OPEN_SOURCES, "apple-china"]
MODELS = {
    "crops": (ALL_SOURCES, "Leaf diseases. Non-commercial use only, because of apple-china."),
    "crops-open": (OPEN_SOURCES, "Leaf diseases, without the non-commercial data."),
}
VALIDATION_SHARE = 0.1
UNTAUGHT_SHARE = 0.4
SEED = 0


def only(split: Split, sources: list[str]) -> Split:
    return split.only(lambda photo: photo.source in sources)


def split_all() -> Split:
    return split_photos(ALL_SOURCES, SEED, VALIDATION_SHARE, test_share=0)


def tune(recipe: Recipe, split: Split, work: Path) -> Tuned:
    """The backbone never sees the non-commercial photos, so that both models can share it."""
    open_split = only(split, OPEN_SOURCES)
    return tune_backbone(recipe, open_split, SEED, work / Run(recipe, work, SEED).key(open_split))


def tune_both(split: Split, work: Path) -> Tuned:
    """Two runs from the same start err differently, and the mean of their weights errs less."""
    taught, untaught = (
        tune(load_recipe(HERE / name, {"quantise": False}), split, work)
        for name in ("crops.toml", "crops-untaught.toml")
    )
    exact = blend(taught.backbone, untaught.backbone, UNTAUGHT_SHARE)
    return replace(taught, backbone=quantise_graph(exact, work))


def blend(first: Backbone, second: Backbone, share: float) -> Backbone:
    model, other = onnx.load_from_string(first.graph), onnx.load_from_string(second.graph)
    theirs = {each.name: to_array(each) for each in other.graph.initializer}
    for weights in model.graph.initializer:
        if (own := to_array(weights)).dtype == np.float32:
            mixed = (1 - share) * own + share * theirs[weights.name]
            weights.CopyFrom(from_array(np.asarray(mixed, np.float32), weights.name))
    return replace(first, graph=model.SerializeToString())


def build(work: Path) -> None:
    recipe = load_recipe(HERE / "crops.toml")
    credits = tomllib.loads((HERE / "credits.toml").read_text(encoding="utf-8"))
    whole = split_all()
    tuned = tune_both(whole, work)
    embeddings = embed_all(whole.train, tuned.backbone)
    validation = embed_all(whole.validation, tuned.backbone)
    for name, (sources, description) in MODELS.items():
        split = only(whole, sources)
        rows = (
            embeddings[[photo.source in sources for photo in whole.train]],
            validation[[photo.source in sources for photo in whole.validation]],
        )
        credited = [Credit(name=key, **credits[key]) for key in ["DINOv2", *sources]]
        run = Run(recipe, work / name, SEED, overwrite=True)
        finish(run, replace(tuned, credits=credited), split, rows)
        ship(work / name, description, shares_graph=name != models.DEFAULT_MODEL)


def finish(run: Run, tuned: Tuned, split: Split, rows: tuple[Floats, Floats]) -> None:
    """`rows` are the embeddings of the training photos and of the validation photos."""
    trained = fit_on_backbone(tuned.backbone, run.recipe, split, *rows, tuned.opinions)
    # The thresholds are set, so the last layer may now learn from the validation photos too.
    split = replace(split, train=split.train + split.validation, validation=[])
    non_leaves = embed_non_leaves(tuned.backbone, run.recipe.head.drawn_non_leaves)
    trained.classifier = fit_last_layer(
        run.recipe, split.train, np.vstack(rows), tuned.opinions, non_leaves=non_leaves
    )
    trained.photo_counts = Counter(photo.label for photo in split.train)
    trained.history, trained.notes, trained.credits = tuned.history, tuned.notes, tuned.credits
    run.save(trained, split, sum(epoch["seconds"] for epoch in tuned.history))


def ship(built: Path, description: str, shares_graph: bool = False) -> None:
    """Copy a model into the package, without its report, which holds photos."""
    target = models.SHIPPED / built.name
    target.mkdir(parents=True, exist_ok=True)
    card = models.load(built).card
    card.description = description
    shutil.copy(built / models.CLASSIFIER, target)
    if not shares_graph:
        shutil.copy(built / models.GRAPH, target)
    else:
        card.graph = f"../{models.DEFAULT_MODEL}/{models.GRAPH}"
        card.checksums[card.graph] = card.checksums.pop(models.GRAPH)
    models.write_card(card, target)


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
