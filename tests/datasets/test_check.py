import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image, ImageOps
from synthetic import draw_leaf, write_leaves
from typer.testing import CliRunner

from leaflens.cli.check import check as check_command
from leaflens.datasets.check import check
from leaflens.datasets.wrong_labels import find_wrong_labels

RUST, MAIZE = "apple___rust", "maize___healthy"


@pytest.fixture
def photos(tmp_path):
    return write_leaves(tmp_path / "photos", [RUST, MAIZE])


def run(*arguments):
    app = typer.Typer()
    app.command()(check_command)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_clean_folder_exits_0_and_names_no_file(photos):
    outcome = run(photos)
    assert outcome.exit_code == 0
    assert "Checked 24 photos and found no faults." in outcome.stdout
    assert ".jpg" not in outcome.stdout


def test_faults_exit_1_and_only_their_files_are_named(photos):
    (photos / RUST / "[red]broken :smile:.jpg").write_bytes(b"not a photo")
    shutil.copy(photos / RUST / "3.jpg", photos / RUST / "again.jpg")
    table, as_json = run(photos, "--no-labels"), run(photos, "--no-labels", "--format", "json")
    for outcome in (table, as_json):
        assert outcome.exit_code == 1
        assert outcome.stdout.count(".jpg") == 3
        assert "[red]broken :smile:.jpg" in outcome.stdout
    report = json.loads(as_json.stdout)
    assert report["faults"] == 2
    assert report["duplicates"][0]["exact"]


def test_a_copy_in_another_split_and_class_is_both_faults(tmp_path):
    write_leaves(tmp_path / "train", [RUST], count=3)
    write_leaves(tmp_path / "test", [MAIZE], count=3)
    ImageOps.mirror(draw_leaf(RUST, 1, (180, 180))).save(tmp_path / "test" / MAIZE / "copy.png")
    [copies] = check(tmp_path).duplicates
    assert [Path(file.name).name for file in copies.files] == ["copy.png", "1.jpg"]
    assert (copies.exact, copies.across_splits, copies.conflicting_labels) == (False, True, True)


def test_a_plot_on_both_sides_of_a_split_is_a_fault(photos):
    rows = [f"{RUST}/{n}.jpg,rust,{row}" for n, row in enumerate(["A,train", "a,test", "B,test"])]
    (photos / "labels.csv").write_text("\n".join(["file,label,plot,split", *rows]))
    [divided] = check(photos / "labels.csv").groups_across_splits
    assert (divided.group, divided.parts) == ("A", ["test", "train"])


def test_a_photo_in_the_wrong_folder_is_named(photos):
    draw_leaf(MAIZE, 99).save(photos / RUST / "stray.jpg")
    [stray] = check(photos).likely_wrong_labels
    assert (Path(stray.name).name, stray.looks_like) == ("stray.jpg", MAIZE)


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_wrong_labels_are_found_at_any_scale_of_embedding(scale):
    rng = np.random.default_rng(0)
    points = np.repeat(rng.normal(size=(3, 384)), 30, axis=0) + rng.normal(size=(90, 384))
    labels = ["c", *"a" * 29, *"b" * 30, *"c" * 30]
    assert find_wrong_labels((points * scale).astype(np.float32), labels) == {0: "a"}


def test_classes_that_look_alike_raise_no_doubts():
    points = np.random.default_rng(0).normal(size=(300, 50)).astype(np.float32)
    assert find_wrong_labels(points, [*"a" * 260, *"b" * 40]) == {}


def test_a_class_a_tenth_of_the_largest_is_an_imbalance(photos):
    write_leaves(photos, ["apple___scab"], count=1)
    report = check(photos, labels=False)
    assert [small.label for small in report.imbalance] == ["apple___scab"]
    assert "apple___scab (1)" in report.notes[0]


def test_a_background_that_only_one_class_has_is_a_shortcut(photos):
    for path in (photos / MAIZE).iterdir():
        ImageOps.expand(Image.open(path), 30, "black").save(path)
    report = check(photos, labels=False)
    assert (MAIZE, "black") in [(s.label, s.colour) for s in report.background_shortcuts]
    assert report.borders.accuracy > 0.9


def test_plantdoc_has_copies_across_its_splits(real_data):
    duplicates = check(real_data / "plantdoc", labels=False).duplicates
    assert sum(copies.across_splits for copies in duplicates) >= 12


def test_plantvillage_maize_rust_is_given_away_by_black(real_data):
    [shortcut] = check(real_data / "plantvillage" / "test", labels=False).background_shortcuts
    assert (shortcut.label, shortcut.colour) == ("maize___common_rust", "black")


def test_grapevine_leaves_on_white_have_no_faults(real_data):
    assert check(real_data / "grapevine-cultivars", labels=False).faults == 0
