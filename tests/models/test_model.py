import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from synthetic import TOY_CLASSES, draw_leaf, draw_noise, encode

import leaflens
from leaflens.imaging.preprocessing import Preprocessing
from leaflens.models.heatmap import draw_heatmap, heat_of_cells


@pytest.mark.parametrize("label", TOY_CLASSES)
def test_new_photos_get_their_label(each_toy_model, label):
    result = each_toy_model.predict(draw_leaf(label, seed=500, size=(800, 600)))
    assert result.predictions[0].label == label
    assert len(result.predictions) == 3


def test_path_bytes_image_and_array_give_one_answer(toy_model, tmp_path):
    leaf = draw_leaf(seed=501)
    leaf.save(tmp_path / "leaf.png")
    sources = [tmp_path / "leaf.png", encode(leaf, "PNG"), leaf, np.asarray(leaf)]
    results = [toy_model.predict(source) for source in sources]
    assert all(result.predictions == results[0].predictions for result in results)
    assert [result.path for result in results] == [str(tmp_path / "leaf.png"), None, None, None]


@pytest.mark.parametrize("picture", [draw_noise(), Image.new("RGB", (99, 99), "green")])
@pytest.mark.parametrize(
    "name", ["toy_model", "transformer_toy_model", "crops", "crops-lite", "crops-open"]
)
def test_something_else_is_unknown(request, name, picture):
    model = request.getfixturevalue(name) if "toy" in name else leaflens.load(name)
    result = model.predict(picture, crop="apple")
    assert (result.status, result.predictions) == ("unknown", [])


def test_a_missing_file_is_an_error_result(toy_model):
    result = toy_model.predict("nowhere.jpg")
    assert (result.status, result.predictions) == ("error", [])
    assert "No such file" in result.reason


@pytest.mark.parametrize("crop", ["Maize", "corn", "玉米"])
def test_a_crop_is_found_by_its_usual_names(toy_model, crop):
    result = toy_model.predict(draw_leaf("maize___healthy", 502), crop=crop)
    assert [each.label for each in result.predictions] == ["maize___healthy", "maize___common_rust"]


def test_an_unknown_crop_lists_the_known_ones(toy_model):
    with pytest.raises(leaflens.UsageError, match="apple, maize, squash"):
        toy_model.predict(draw_leaf(), crop="rice")


def test_the_heat_map_lies_on_the_leaf(each_toy_model):
    leaf = draw_leaf("apple___rust", seed=503)
    before = np.asarray(leaf, int)
    heat = np.abs(np.asarray(each_toy_model.heatmap(leaf), int) - before).sum(2)
    on_leaf = np.ptp(before, axis=2) > 20
    assert heat[on_leaf].mean() > 5 * heat[~on_leaf].mean()


def test_one_huge_cell_does_not_take_all_the_heat(each_toy_model):
    cells = each_toy_model.backbone.features(draw_leaf("apple___rust", seed=503)).cells
    before = heat_of_cells(cells, each_toy_model.classifier, "apple___rust")
    cells[15] = 30 * cells[before.argmax()]
    after = heat_of_cells(cells, each_toy_model.classifier, "apple___rust")
    assert after == pytest.approx(before, abs=0.1)


@given(st.integers(40, 400), st.integers(40, 400), st.sampled_from(["squash", "pad", "crop"]))
def test_the_middle_cell_is_drawn_in_the_middle_of_any_photo(width, height, fit):
    heat = np.zeros(49)
    heat[24] = 1
    photo = Image.new("RGB", (width, height))
    drawn = draw_heatmap(photo, heat, Preprocessing(fit=fit).view(photo))
    rows, columns = np.nonzero(np.asarray(drawn).sum(2))
    assert drawn.size == (width, height)
    assert (columns.mean(), rows.mean()) == pytest.approx((width / 2, height / 2), abs=2)


@given(st.integers(0, 300), st.integers(0, 160), st.sampled_from(["squash", "pad", "crop"]))
def test_heat_is_drawn_where_the_network_saw_it_on_a_cut_leaf(left, top, fit):
    photo = Image.new("RGB", (480, 280), "white")
    ImageDraw.Draw(photo).ellipse((left, top, left + 170, top + 110), "green")
    ImageDraw.Draw(photo).circle((left + 60, top + 35), 12, "orange")
    view = Preprocessing(64, fit, "threshold", cut_to_leaf=True).view(photo)
    heat = (np.abs(view.pixels - np.array([255, 165, 0])).sum(2) < 40).ravel() * 1.0
    rows, columns = np.nonzero(np.asarray(draw_heatmap(Image.new("RGB", photo.size), heat, view)))[
        :2
    ]
    assert (columns.mean(), rows.mean()) == pytest.approx((left + 60, top + 35), abs=2.5)


def test_diagnosing_loads_nothing_heavy_and_turns_telemetry_off():
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY")
import leaflens
assert "numpy" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
import leaflens.cli.main, numpy
leaflens.load().heatmap(numpy.zeros((9, 9, 3)))
heavy = {"torch", "cv2", "sklearn", "scipy", "matplotlib", "fastapi", "sqlalchemy"}
print(heavy & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
