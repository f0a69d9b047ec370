"""From labelled photos to a model folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from leaflens.datasets.find import find_dataset
from leaflens.datasets.split import Split, split_dataset
from leaflens.evaluation.evaluate import spelt_as
from leaflens.models.folder import CATALOG, load, locate
from leaflens.models.model import Model
from leaflens.paths import StrPath
from leaflens.progress import say
from leaflens.training.recipe import load_recipe
from leaflens.training.run import Run

HELD_OUT_SHARE = 0.15


def train(
    data: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    recipe: StrPath = "quick",
    extend: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    catalog: StrPath | None = None,
    test_share: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Model:
    """Train a model, save it in `out` with its report and split, and return it."""
    if extend and not catalog and (inherited := locate(extend) / CATALOG).exists():
        catalog = inherited
    run = Run(
        load_recipe(recipe, overrides),
        Path(out).expanduser().resolve(),
        seed,
        overwrite,
        base=load(extend) if extend else None,
        catalog=Path(catalog) if catalog else None,
    )
    run.check()
    # Quick training cross-validates, so it need not give up any photos.
    share = HELD_OUT_SHARE if run.recipe.backbone else 0
    labels = run.base.labels if run.base else []
    run.execute(
        split_photos(data, seed, share, share if test_share is None else test_share, labels)
    )
    return load(run.out)


def split_photos(
    data: StrPath | Sequence[StrPath],
    seed: int,
    validation_share: float,
    test_share: float,
    known_labels: Sequence[str] = (),
) -> Split:
    """Split the photos, and tell the user about every file that was left out."""
    dataset = find_dataset(data)
    dataset = replace(dataset, photos=spelt_as(known_labels, dataset.photos))
    split = split_dataset(
        dataset, seed=seed, validation_share=validation_share, test_share=test_share
    )
    for verb, files in (("Skipped", split.skipped), ("Dropped", split.dropped)):
        for file in files:
            say(f"{verb} {file.name}: {file.reason}")
    for note in split.notes:
        say(note)
    say(
        f"Photos: {len(split.train)} for training, {len(split.validation)} for validation, "
        f"{len(split.test)} for the test."
    )
    return split
