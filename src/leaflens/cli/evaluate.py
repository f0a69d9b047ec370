"""`leaflens evaluate`: score a model on labelled photos."""

from pathlib import Path
from typing import Annotated

import typer

from leaflens.cli.options import Data, ModelName, SummaryFormat
from leaflens.cli.printing import print_json, print_report
from leaflens.progress import say


def evaluate(
    data: Data,
    model: ModelName = "crops",
    report: Annotated[
        Path, typer.Option(help="The HTML report. Its figures go beside it as JSON.")
    ] = Path("leaflens-report.html"),
    output_format: SummaryFormat = "table",
) -> None:
    """Measure how good a model is."""
    import leaflens

    scores = leaflens.evaluate(data, model, report)
    for file in scores.skipped:
        say(f"Skipped {file.name}: {file.reason}")
    for note in scores.notes:
        say(note)
    if output_format == "json":
        print_json(scores.to_dict())
    else:
        print_report(scores)
    say(f"Report: {report.with_suffix('.html')}")
