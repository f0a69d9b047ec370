import csv
import itertools
import json
import os
import subprocess
import sys

import pytest
from PIL import Image
from synthetic import draw_leaf, encode

import leaflens


@pytest.fixture
def predict(run, toy_model_folder):
    return lambda *arguments: run("predict", *arguments, "--model", toy_model_folder)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos/二").mkdir(parents=True)
    draw_leaf("apple___rust", 600).save(tmp_path / "photos/a.JPG")
    draw_leaf("apple___rust", 601).save(tmp_path / "photos/二/a.JPG")
    (tmp_path / "photos/no-suffix").write_bytes(encode(draw_leaf("apple___rust", 602)))
    for clutter in ("notes.txt", "._a.JPG", "Thumbs.db"):
        (tmp_path / "photos" / clutter).write_text("not a photo")
    return tmp_path / "photos"


def rows_of(done):
    return [json.loads(line) for line in done.out.splitlines()]


def test_a_folder_gives_the_same_rows_as_python(predict, photos, toy_model):
    done = predict("photos", "--format", "jsonl")
    files = ["photos/a.JPG", "photos/no-suffix", "photos/二/a.JPG"]
    assert done.code == 0
    assert rows_of(done) == [toy_model.predict(file).to_dict() for file in files]


def test_a_bad_file_is_one_row_and_exit_1(predict, photos):
    (photos / "b.jpg").touch()
    done = predict("photos", "gone.jpg", "--format", "jsonl")
    assert done.code == 1
    assert [row["status"] == "error" for row in rows_of(done)] == [False, True, False, False, True]


@pytest.mark.parametrize("wrong", [["--crop", "rice"], ["--top", "0"], ["--out", "photos/a.JPG"]])
def test_a_wrong_call_exits_2_and_writes_nothing(predict, photos, wrong):
    before = (photos / "a.JPG").read_bytes()
    done = predict("photos", *wrong)
    assert (done.code, done.out, (photos / "a.JPG").read_bytes()) == (2, "", before)


def test_a_folder_without_photos_says_so(predict):
    done = predict(".")
    assert (done.code, done.err) == (2, "Error: There are no photos in ..\n")


def test_csv_is_for_excel_and_holds_no_formula(predict, tmp_path):
    draw_leaf("apple___rust", 603).save(tmp_path / "=苹果,1.jpg")
    assert predict("=苹果,1.jpg", "--out", "results.csv", "--top", "2").out == ""
    text = (tmp_path / "results.csv").read_text(encoding="utf-8")
    (row,) = csv.DictReader(text.removeprefix("\ufeff").splitlines())
    assert text.startswith("\ufeff")
    assert (row["path"], row["label"], row["name"]) == (
        "'=苹果,1.jpg",
        "apple___rust",
        "Apple rust",
    )
    assert float(row["probability"]) > float(row["probability_2"])


def test_the_table_shows_names_as_they_are(predict, tmp_path):
    draw_leaf("apple___rust", 604).save(tmp_path / "[red]:leaf:.jpg")
    out = predict("[red]:leaf:.jpg").out
    assert "[red]:leaf:.jpg" in out
    assert "Apple rust" in out


def test_one_plant_gets_one_answer_beside_its_bad_files(predict, photos):
    (photos / "b.jpg").touch()
    bad, plant = rows_of(predict("photos", "--same-plant", "--format", "jsonl"))
    assert (bad["path"], bad["status"]) == ("photos/b.jpg", "error")
    assert plant["path"].count(";") == 2
    assert plant["predictions"][0]["label"] == "apple___rust"


def test_heat_maps_of_namesakes_are_all_kept_and_never_diagnosed(predict, photos):
    predict("photos", "--heatmaps", "photos/maps")
    rows = rows_of(predict("photos", "--heatmaps", "photos/maps", "--format", "jsonl"))
    assert len(rows) == len(list((photos / "maps").iterdir())) == 3
    with Image.open(rows[0]["heatmaps"][0]) as picture:
        assert picture.size == (256, 256)


def test_results_stream_from_endless_input(toy_model, photos):
    results = leaflens.predict_files(itertools.repeat(photos / "a.JPG"), toy_model)
    assert next(results).predictions[0].label == "apple___rust"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such file names")
@pytest.mark.parametrize("format", ["jsonl", "csv", "table"])
def test_a_name_that_is_not_unicode_is_diagnosed(tmp_path, toy_model_folder, format):
    (tmp_path / os.fsdecode(b"\xd2\xb6\xc6.jpg")).write_bytes(encode(draw_leaf(seed=605)))
    command = ["predict", tmp_path, "--model", toy_model_folder, "--format", format]
    assert (
        "Apple rust"
        in subprocess.check_output([sys.executable, "-m", "leaflens", *command]).decode()
    )


def test_models_shows_classes_limits_and_terms(run):
    out = run("models").out
    assert all(
        text in out for text in ("apple___rust", "never `ok`", "non-commercial", "crops-open")
    )
    assert json.loads(run("models", "--format", "json").out)["labels"] == leaflens.load().labels
