"""`leaflens models`: what a model knows."""

from typing import TYPE_CHECKING, Annotated

import typer

from leaflens.cli.options import SummaryFormat
from leaflens.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from leaflens import Model


def models(
    name: Annotated[
        str | None, typer.Argument(help="A shipped model's name, or a folder. Default: crops.")
    ] = None,
    model: Annotated[str, typer.Option(help="The same as the argument.")] = "crops",
    output_format: SummaryFormat = "table",
) -> None:
    """Show a model's classes, scores and data credits."""
    from leaflens.models.folder import load, locate, shipped_names

    name = name or model
    loaded, folder = load(name), locate(name)
    if output_format == "json":
        print_json({"name": loaded.name, "folder": str(folder), **loaded.card.model_dump()})
        return
    _describe(loaded)
    print(f"Folder: {folder}\nShipped models: {', '.join(shipped_names())}")


def _describe(model: "Model") -> None:
    card = model.card
    crops = f", {len(model.crops)} crops" if len(model.crops) > 1 else ""
    print(f"{model.name}: {len(model.labels)} classes{crops}. {card.description}")
    only = {labels[0] for labels in model.crops.values() if len(labels) == 1}
    print_table(
        ("Label", "Name", "Photos"),
        (
            (
                label,
                model.catalog.name(label) + (" *" if label in only else ""),
                str(card.photo_counts.get(label, "")),
            )
            for label in model.labels
        ),
    )
    if only:
        print("* The only condition that it knows of this crop, so the answer is never `ok`.")
    if card.scores:
        print(f"\n{card.scores['method']}:")
        print_table(
            ("Source", "Photos", "Accuracy", "95% interval"),
            (
                (name, str(s["total"]), f"{s['value']:.1%}", f"{s['low']:.1%} to {s['high']:.1%}")
                for name, s in card.scores["sources"].items()
            ),
        )
    for credit in card.credits:
        print(f"{credit.name}: {credit.credit}. Terms: {credit.terms}.")
