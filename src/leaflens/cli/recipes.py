"""`leaflens recipes`: list the built-in recipes, or print one to start from."""

from typing import Annotated

import typer

from leaflens.cli.printing import print_table


def recipes(
    name: Annotated[str | None, typer.Argument(help="Print this recipe's TOML file.")] = None,
) -> None:
    """List the training recipes."""
    from leaflens.training.recipe import built_in_names, load_recipe, recipe_file

    if name:
        print(recipe_file(name).read_text(encoding="utf-8-sig"), end="")
    else:
        rows = ((each, load_recipe(each).description) for each in built_in_names())
        print_table(("Recipe", "What it does"), rows)
