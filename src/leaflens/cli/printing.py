"""Tables and JSON on standard output."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from leaflens.evaluation.report import Report


def plain_console(file: TextIO | None = None) -> Console:
    """Brackets and colons in users' names must not turn into styles or emoji."""
    return Console(file=file, markup=False, emoji=False, highlight=False)


def print_json(values: object) -> None:
    print(json.dumps(values, ensure_ascii=False, indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*row)
    console = plain_console()
    if not console.is_terminal:
        console.width = 500  # In a pipe or a file, names stay whole.
    console.print(table)


def print_report(report: "Report") -> None:
    print_table(
        ("Class", "Photos", "Precision", "Recall", "Specificity", "F1"),
        (
            (
                row.label,
                str(row.photos),
                *(
                    "–" if value is None else f"{value:.1%}"
                    for value in (row.precision, row.recall, row.specificity, row.f1)
                ),
            )
            for row in report.classes
        ),
    )
    if len(report.sources) > 1:
        print_table(("Source", "Accuracy"), ((n, str(s)) for n, s in report.sources.items()))
    if report.changes:
        rows = ((each.photos, str(each.before), str(each.after)) for each in report.changes)
        print_table(("Accuracy on", "Before", "After"), rows)
    low, high = report.accuracy_interval
    right = f", and {report.right_when_ok.value:.1%} of those right" if report.right_when_ok else ""
    print(f"{report.method}: {report.photos} photos.")
    print(f"Accuracy {report.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})")
    print(f"Top-3 {report.top3_accuracy:.1%}; refused {report.refused.value:.1%}")
    print(f"Answered ok {report.answered_ok.value:.1%}{right}")
