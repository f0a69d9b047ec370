"""`leaflens advice`: what the catalog says about one class."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from leaflens.catalog import Catalog, is_healthy
from leaflens.catalog.search import find_label

_WORDS = {
    "en": {
        "cause": "Cause",
        "code": "EPPO code",
        "signs": "Signs",
        "look_alikes": "Look-alikes",
        "watch_for": "Watch for",
        "actions": "What to do",
        "colon": ": ",
        "no_advice": "There is no advice for this class. "
        "A catalog.toml in the model's folder can add some.",
    },
    "zh": {
        "cause": "病因",
        "code": "EPPO 代码",
        "signs": "识别要点",
        "look_alikes": "易混淆",
        "watch_for": "注意观察",
        "actions": "怎么办",
        "colon": "：",
        "no_advice": "该类别暂无说明。可在模型文件夹的 catalog.toml 中添加。",
    },
}


def advice(
    label: Annotated[
        str, typer.Argument(help="A label such as apple___rust, or its English or Chinese name.")
    ],
    model: Annotated[str, typer.Option(help="A shipped model's name, or a folder.")] = "crops",
    language: Annotated[str, typer.Option(help="en (English) or zh (Chinese).")] = "en",
) -> None:
    """Show a condition's signs, its look-alikes and what to do."""
    from leaflens import load

    loaded = load(model)
    found = find_label(loaded.catalog, label, loaded.labels, language)
    print_entry(Console(), loaded.catalog, found, language)


def print_entry(console: Console, catalog: Catalog, label: str, language: str = "en") -> None:
    # Catalog texts go through Text, so that brackets in them are never read as markup.
    console.print(Text(catalog.name(label, language), style="bold green"))
    words, entry = _WORDS[language], catalog.entry(label, language)
    if entry is None or not (entry.pathogen or entry.signs or entry.look_alikes or entry.actions):
        console.print(Text(words["no_advice"], style="dim"))
        return
    if entry.pathogen:
        console.print(Text(words["cause"] + words["colon"] + entry.pathogen))
    if entry.eppo_code:
        console.print(Text(words["code"] + words["colon"] + entry.eppo_code))
    _print_section(console, words["signs"], [Text(entry.signs)] if entry.signs else [], bullet="")
    _print_section(
        console,
        words["watch_for" if is_healthy(label) else "look_alikes"],
        [
            Text.assemble((other.name, "cyan"), words["colon"], other.difference)
            for other in entry.look_alikes
        ],
    )
    _print_section(console, words["actions"], [Text(action) for action in entry.actions])
    if entry.model_written:
        console.print()
        console.print(Text(catalog.notice(language), style="dim"))


def _print_section(console: Console, title: str, items: list[Text], bullet: str = "-") -> None:
    if not items:
        return
    # A grid indents wrapped lines; "fold" breaks Chinese, which has no spaces to wrap at.
    grid = Table.grid()
    grid.add_column(width=2)
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row(bullet, item)
    console.print()
    console.print(Text(title, style="bold"))
    console.print(grid)
