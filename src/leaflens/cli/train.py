"""`leaflens train`: make a model from labelled photos."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from leaflens.cli.options import Data, Overwrite, Seed, SummaryFormat
from leaflens.cli.printing import print_json, print_report
from leaflens.errors import UsageError
from leaflens.progress import say


def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The model folder to make.")],
    recipe: Annotated[str, typer.Option(help="A recipe's name, or a TOML file.")] = "quick",
    extend: Annotated[
        str | None, typer.Option(help="Add these photos to what this model knows.")
    ] = None,
    catalog: Annotated[Path | None, typer.Option(help="Your own names and advice.")] = None,
    test_share: Annotated[
        float | None, typer.Option(min=0, max=0.8, help="The share of photos kept for the test.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Epochs of every stage.")] = None,
    backbone: Annotated[str | None, typer.Option(help="Any timm model's name.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a value of the recipe."),
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    output_format: SummaryFormat = "table",
) -> None:
    """Train a model on your photos, and report how good it is."""
    from leaflens.training.run import read_report
    from leaflens.training.train import train as train_model

    named = {"stages.*.epochs": epochs, "backbone": backbone}
    overrides = {key: value for key, value in named.items() if value is not None}
    overrides.update(map(_parse_setting, settings or []))
    train_model(
        data,
        out,
        recipe=recipe,
        extend=extend,
        overrides=overrides,
        catalog=catalog,
        test_share=test_share,
        seed=seed,
        overwrite=overwrite,
    )
    if output_format == "json":
        print_json(read_report(out).to_dict())
    else:
        print_report(read_report(out))
    say(f"Model: {out}\nReport: {out / 'report.html'}")


def _parse_setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, such as batch_size=8, and not '{text}'.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()  # A bare word: the shell has eaten its quotes.
