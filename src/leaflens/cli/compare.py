"""`leaflens compare`: train several recipes on one split."""

from pathlib import Path
from typing import Annotated

import typer

from leaflens.cli.options import Data, Overwrite, Seed, SummaryFormat
from leaflens.cli.printing import print_json, print_table
from leaflens.progress import say


def compare(
    data: Data,
    recipes: Annotated[
        list[str], typer.Option("--recipe", help="A name or a TOML file. Give two or more.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the models and the comparison.")] = Path(
        "comparison"
    ),
    seed: Seed = 0,
    overwrite: Overwrite = False,
    output_format: SummaryFormat = "table",
) -> None:
    """Find out which recipe suits your photos."""
    import leaflens

    comparison = leaflens.compare(data, recipes, out, seed=seed, overwrite=overwrite)
    if output_format == "json":
        print_json(comparison.to_dict())
    else:
        header, *rows = comparison.table()
        print_table(header, rows)
        for verdict in comparison.verdicts:
            print(verdict.text)
    say(f"Report: {out / 'comparison.html'}")
