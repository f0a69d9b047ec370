"""Arguments and options that several commands share."""

from typing import Annotated, Literal

import typer

Data = Annotated[
    list[str], typer.Argument(help="Class folders, a ZIP or a CSV file. Several merge by class.")
]
ModelName = Annotated[str, typer.Option("--model", help="A shipped model's name, or a folder.")]
SummaryFormat = Annotated[Literal["table", "json"], typer.Option("--format", help="What to print.")]
Seed = Annotated[int, typer.Option(min=0, help="Decides the split and all else that is random.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", "--force", help="Replace a model that is there.")
]
