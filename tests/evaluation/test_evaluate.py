import json
import re
import shutil

import pytest
from synthetic import draw_leaf, draw_noise, write_leaves

import leaflens

LABELS = ["apple___rust", "maize___healthy"]


@pytest.fixture
def photos(tmp_path):
    return write_leaves(tmp_path / "photos", LABELS, count=4, first_seed=900)


def test_the_report_counts_refusals_and_shows_mistakes(run, photos, toy_model_folder, tmp_path):
    draw_noise().save(photos / "apple___rust/noise.jpg")
    draw_leaf("maize___healthy", 910).save(photos / "apple___rust/<i>maize.jpg")
    (photos / "apple___rust/empty.jpg").touch()
    done = run(
        "evaluate",
        "photos",
        "--model",
        toy_model_folder,
        "--report",
        "out/r.html",
        "--format",
        "json",
    )
    report, page = json.loads(done.out), (tmp_path / "out/r.html").read_text(encoding="utf-8")
    assert done.code == 0
    assert "empty.jpg" in done.err
    assert (report["photos"], report["accuracy"], report["refused"]["count"]) == (10, 0.8, 1)
    assert report == json.loads((tmp_path / "out/r.json").read_bytes())
    assert "&lt;i&gt;maize.jpg" in page
    assert page.count("data:image/jpeg") == 3
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}


def test_classes_match_by_name_in_any_case(photos, toy_model):
    (photos / "maize___healthy").rename(photos / "Maize___Healthy")
    assert leaflens.evaluate(photos, toy_model).accuracy == 1


def test_a_class_that_the_model_lacks_is_wrong_and_named(photos, toy_model):
    (photos / "maize___healthy").rename(photos / "rice___blast")
    report = leaflens.evaluate(photos, toy_model)
    assert report.accuracy == 0.5
    assert "rice___blast" in report.notes[0]
    shutil.rmtree(photos / "apple___rust")
    with pytest.raises(leaflens.DataError, match="knows none"):
        leaflens.evaluate(photos, toy_model)


def test_only_the_test_part_of_a_split_is_scored(tmp_path, toy_model):
    for part, count in (("train", 3), ("val", 2), ("test", 1)):
        write_leaves(tmp_path / part, LABELS, count, first_seed=920 + 10 * count)
    assert leaflens.evaluate(tmp_path, toy_model).photos == 2


def test_training_photos_do_not_raise_the_score(photos, toy_model, toy_photos, tmp_path):
    shutil.copy(toy_photos / "apple___rust/0.jpg", photos / "apple___rust/renamed.jpg")
    report = leaflens.evaluate(photos, toy_model)
    assert report.photos == 8
    assert report.skipped[0].name.endswith("renamed.jpg")
    seen = write_leaves(tmp_path / "seen", LABELS, count=2)
    assert "no test" in leaflens.evaluate(seen, toy_model).method
