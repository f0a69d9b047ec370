"""`leaflens check`: report the faults in a set of labelled photos."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from leaflens.cli.options import Data, SummaryFormat
from leaflens.cli.printing import print_json

if TYPE_CHECKING:
    from leaflens.datasets.findings import CheckReport, Duplicates


def check(
    data: Data,
    output_format: SummaryFormat = "table",
    labels: Annotated[
        bool, typer.Option(help="Look for wrong labels, which takes most of the time.")
    ] = True,
) -> None:
    """Find unreadable files, duplicates, doubtful labels and shortcuts. Exits 1 on a fault."""
    from leaflens.datasets.check import check as check_photos

    report = check_photos(data, labels=labels)
    if output_format == "json":
        print_json(report.to_dict())
    else:
        typer.echo("\n".join(_lines(report)))
    if report.faults:
        raise typer.Exit(1)


def _lines(report: "CheckReport") -> Iterator[str]:
    """Plain lines: a boxed table would break long paths, which people copy and search for."""
    from leaflens.datasets.names import counted

    yield "Photos  Class"
    yield from (f"{count:>6}  {label}" for label, count in report.classes.items())
    for heading, entries in _sections(report).items():
        if entries:
            yield f"\n{heading} ({len(entries)})"
            yield from (f"  {entry}" for entry in entries)
    yield ""
    if report.borders:
        yield (
            f"The borders alone predict the class of {report.borders.accuracy:.0%} of the photos; "
            f"chance is {report.borders.chance:.0%}."
        )
    found = counted(report.faults, "fault") if report.faults else "no faults"
    yield f"Checked {counted(report.photos, 'photo')} and found {found}."


def _sections(report: "CheckReport") -> dict[str, list[str]]:
    return {
        "Unreadable files": [f"{file.name}: {file.reason}" for file in report.unreadable],
        "Unusable files": [f"{file.name}: {file.reason}" for file in report.unusable],
        "Duplicates": [_describe_duplicates(copies) for copies in report.duplicates],
        "Groups across splits": [
            f"{group.group}: {', '.join(group.parts)}" for group in report.groups_across_splits
        ],
        "Likely wrong labels": [
            f"{photo.name}: labelled {photo.label}, looks like {photo.looks_like}"
            for photo in report.likely_wrong_labels
        ],
        "Imbalance": [
            f"{small.label}: {small.photos}, and {small.largest_label} has {small.largest_photos}"
            for small in report.imbalance
        ],
        "Background shortcuts": [
            f"{shortcut.label}: a {shortcut.colour} background in {shortcut.share:.0%} of its "
            f"photos, and in {shortcut.share_in_other_classes:.0%} of the others"
            for shortcut in report.background_shortcuts
        ],
        "Notes": report.notes,
    }


def _describe_duplicates(copies: "Duplicates") -> str:
    kind = "Exact copies" if copies.exact else "Near copies"
    kind += ", across splits" if copies.across_splits else ""
    kind += ", with conflicting labels" if copies.conflicting_labels else ""
    files = [
        f"    {file.name} ({', '.join(filter(None, [file.label, file.part]))})"
        for file in copies.files
    ]
    return "\n".join([kind, *files])
