import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from synthetic import draw_leaf, draw_noise, encode

from leaflens.explaining import explanation, fonts, preview
from leaflens.explaining.sheet import TILE
from leaflens.imaging.boxes import Box
from leaflens.imaging.preprocessing import Preprocessing

COMMANDS = [("explain",), ("recipes", "finetune", "--preview")]


@pytest.fixture
def photo(tmp_path):
    draw_leaf(seed=700, size=(400, 300)).save(tmp_path / "叶片.jpg")
    return tmp_path / "叶片.jpg"


@pytest.fixture
def drawn(monkeypatch):
    """What each sheet was asked to show."""
    sheets = []
    for module in (explanation, preview):

        def record(*parts, draw=module.draw_sheet):
            sheets.append(parts)
            return draw(*parts)

        monkeypatch.setattr(module, "draw_sheet", record)
    return sheets


def test_the_sheet_has_the_answer_and_every_view(run, photo, toy_model_folder, drawn):
    assert run("explain", photo, "--model", toy_model_folder).out == "叶片.explain.jpg\n"
    [(title, lines, panels)] = drawn
    assert "Apple rust" in title and str(photo) in lines[-1]
    assert [panel.title for panel in panels[1:4]] == ["Segmentation", "DDT box", "Heat map"]
    assert len({panel.picture.tobytes() for panel in panels}) == 8
    assert Image.open("叶片.explain.jpg").width > 4 * TILE


def test_the_ddt_box_lies_on_the_leaf_when_the_model_cuts_to_it(each_toy_model, drawn):
    steps = Preprocessing(fit="pad", segmentation="threshold", cut_to_leaf=True)
    model = replace(
        each_toy_model,
        card=each_toy_model.card.model_copy(update={"preprocessing": steps}),
        backbone=replace(each_toy_model.backbone, preprocessing=steps),
    )
    wide = Image.new("RGB", (768, 256), "gray")
    wide.paste(draw_leaf(), (512, 0))
    explanation.explanation_sheet(model, wide)
    outline = (np.asarray(drawn[0][2][2].picture) == (240, 30, 90)).all(2)
    assert Box.around(outline).iou(Box.around(steps.view(wide).leaf)) > 0.6


@pytest.mark.parametrize("picture", [draw_noise(), Image.new("RGB", (2000, 1))])
def test_what_is_no_leaf_gets_a_sheet_without_a_heat_map(each_toy_model, drawn, picture):
    explanation.explanation_sheet(each_toy_model, picture)
    [(title, _, panels)] = drawn
    assert (title, panels[3].caption) == ("unknown", "None, since there is no answer")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_sheet_replaces_an_earlier_sheet_but_never_a_photo(run, photo, command):
    Path("other.png").write_bytes(encode(draw_leaf(), "PNG"))
    assert [run(*command, photo, "--out", "new/a.png").code for _ in range(2)] == [0, 0]
    for source, out in [(photo, photo.name), (photo, "other.png"), ("new/a.png", "new/a.png")]:
        before = Path(out).read_bytes()
        assert "would be lost" in run(*command, source, "--out", out).err
        assert Path(out).read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["nowhere.jpg"], "does not exist"),
        (["notes.jpg"], "not an image"),
        (["叶片.jpg", "--out", "sheet.pdf"], "must end in"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, photo, command, arguments, fault):
    Path("notes.jpg").write_text("no photo")
    result = run(*command, *arguments)
    assert result.code == 2 and fault in result.err
    assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize(("recipe", "pictures"), [("finetune", 12), ("quick", 2)])
def test_a_preview_shows_different_augmentations(run, photo, drawn, recipe, pictures):
    assert run("recipes", recipe, "--preview", photo).out == "叶片.preview.jpg\n"
    assert len({panel.picture.tobytes() for panel in drawn[0][2]}) == pictures


def test_a_preview_needs_a_recipe(run, photo):
    assert "needs a recipe" in run("recipes", "--preview", photo).err


def test_chinese_is_drawn_in_a_font_that_has_it():
    text, font = fonts.typeset("红星", 20)
    if text != "红星":
        pytest.skip("no Chinese font is installed")
    assert bytes(font.getmask("红")) != bytes(font.getmask("星"))


def test_what_no_font_can_draw_is_spelt_out(monkeypatch):
    monkeypatch.setattr(fonts, "_installed_fonts", lambda: [__file__])
    assert fonts.typeset("é红\n\udcff", 20)[0] == r"é\u7ea2\n\udcff"


def test_neither_sheet_needs_pytorch(photo):
    script = f"""
import sys
sys.modules["torch"] = None
from leaflens.cli.main import app
for command in {COMMANDS}:
    app([*command, sys.argv[1]], standalone_mode=False)
"""
    subprocess.run([sys.executable, "-c", script, photo], cwd=photo.parent, check=True)
    assert len(list(photo.parent.glob("*.jpg"))) == 3
