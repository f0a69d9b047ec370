from io import StringIO
from types import SimpleNamespace

import pytest
import typer
from rich.console import Console
from typer.testing import CliRunner

import leaflens
from leaflens.catalog import Catalog
from leaflens.cli.advice import advice, print_entry
from leaflens.errors import UsageError

LABELS = ["apple___rust", "apple___scab", "potato___late_blight", "tomato___late_blight", "Ak"]


@pytest.fixture
def run(monkeypatch):
    model = SimpleNamespace(catalog=Catalog(), labels=LABELS)
    monkeypatch.setattr(leaflens, "load", lambda name: model, raising=False)
    app = typer.Typer()
    app.command()(advice)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


def printed(catalog, label, language="en", width=200):
    console = Console(file=StringIO(), width=width)
    print_entry(console, catalog, label, language)
    return console.file.getvalue()


@pytest.mark.parametrize("text", ["apple___scab", "Apple Scab", "苹果黑星病", "scab"])
def test_class_is_found_by_label_or_name(run, text):
    output = run(text)
    assert output.startswith("Apple scab\n")
    assert "EPPO code: VENTIN" in output
    assert "AI model" in output


def test_advice_is_given_in_chinese(run):
    output = run("cedar apple rust", "--language", "zh")
    assert output.startswith("苹果锈病\n")
    assert "怎么办" in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("aple rust", r"Did you mean:\n  apple___rust \(Apple rust\)"),
        ("晚疫病", r"Did you mean:\n  potato___late_blight.*\n  tomato___late_blight"),
        ("late blight", r"more than one.*\n  potato___late_blight.*\n  tomato___late_blight"),
        ("qqq", r"It has:\n  apple___rust"),
    ],
)
def test_unclear_name_gets_suggestions(run, text, message):
    with pytest.raises(UsageError, match=message):
        run(text)


def test_class_without_advice_says_how_to_add_it(run):
    assert "catalog.toml" in run("ak")


def test_own_text_is_printed_as_written_and_without_the_notice(tmp_path):
    path = tmp_path / "catalog.toml"
    path.write_text(
        '[labels.Ak]\nname = "[/a]"\npathogen = "[/b]"\nsigns = "[red]c :smile:"\n'
        'actions = ["[/d]"]\nlook_alikes = [{name = "[/e]", difference = "[/f]"}]'
    )
    output = printed(Catalog(path), "Ak")
    for text in ("[/a]", "[/b]", "[red]c :smile:", "[/d]", "[/e]: [/f]"):
        assert text in output
    assert "AI model" not in output


def test_narrow_terminal_loses_no_chinese_text():
    output = printed(Catalog(), "apple___rust", "zh", width=30)
    assert Catalog().entry("apple___rust", "zh").signs in "".join(output.split())
