import json
import os
import shutil
import sys
from contextlib import closing
from itertools import islice, repeat
from pathlib import Path

import pytest
from synthetic import draw_leaf

import leaflens
from leaflens.batch import journal


@pytest.fixture
def interrupt(run, photos, toy_model, examined):
    """Leave what `predict photos --out out.jsonl` would after the bad file and three leaves."""

    def interrupt_run(model=toy_model, **options):
        results = leaflens.predict_files("photos", model, resume="out.jsonl", **options)
        with closing(results):
            taken = list(islice(results, 4))
        examined.clear()
        return taken

    return interrupt_run


def rows_in(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_a_killed_run_resumes_past_half_a_row(start, predict, many, examined, tmp_path, out):
    paths = ["photos", many(300)]
    killed = start(*paths, "--out", out)
    killed.wait_for_lines(tmp_path / out, 9)
    killed.kill_and_wait()
    os.truncate(out, Path(out).stat().st_size - 20)

    resumed = predict(*paths, "--out", out)
    assert 0 < len(examined) <= 306 - 7
    assert "Resuming" in resumed.err
    content = Path(out).read_bytes()
    assert sorted(os.listdir()) == ["many", out, "photos"]  # noqa: PTH208

    examined.clear()
    afresh = predict(*paths, "--out", out)
    assert len(examined) == 306
    assert content == Path(out).read_bytes()
    assert resumed.code == afresh.code == 1
    assert resumed.err.splitlines()[-1] == afresh.err.splitlines()[-1]


def test_only_new_changed_and_mended_files_are_done_again(
    interrupt, predict, photos, examined, toy_model, monkeypatch
):
    monkeypatch.setattr(journal, "PHOTOS_AT_ONCE", 2)
    interrupt()
    changed = photos / "apple___rust/700.jpg"
    before = changed.stat()
    draw_leaf("apple___scab").save(changed, "JPEG", quality=30)
    os.truncate(changed, before.st_size)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    (photos / "apple___rust/701.jpg").unlink()
    for name in ("0.jpg", "1.jpg"):
        draw_leaf().save(photos / name)

    assert predict("photos", "--out", "out.jsonl").code == 0
    assert len(examined) == len(rows_in()) - 1 == 6
    assert rows_in() == [row.to_dict() for row in leaflens.predict_files("photos", toy_model)]


@pytest.mark.parametrize(
    "other", [{"model": "crops"}, {"top": 1}, {"crop": "apple"}, {"heatmaps": "maps"}]
)
def test_no_row_comes_from_another_model_or_option(interrupt, predict, examined, other):
    interrupt(**other)
    assert "Resuming" not in predict("photos", "--out", "out.jsonl").err
    assert len(examined) == 6


def test_no_row_keeps_a_name_that_the_catalog_has_changed(interrupt, predict, toy_model_folder):
    interrupt()
    renamed = shutil.copytree(toy_model_folder, Path("renamed"))
    (renamed / "catalog.toml").write_text('[labels.apple___rust]\nname.en = "Cedar rust"\n')
    predict("photos", "--out", "out.jsonl", "--model", renamed)
    assert rows_in()[1]["predictions"][0]["name"] == "Cedar rust"


def test_a_deleted_heat_map_is_drawn_again(interrupt, predict, examined):
    heatmap = Path(interrupt(heatmaps="maps")[1].heatmaps[0])
    heatmap.unlink()
    predict("photos", "--out", "out.jsonl", "--heatmaps", "maps")
    assert heatmap.is_file()
    assert len(examined) == 4


def test_a_run_while_the_photos_are_away_loses_no_progress(interrupt, predict, photos, examined):
    interrupt()
    away = photos.rename("away")
    assert predict("photos", "--out", "out.jsonl").code == 1
    away.rename(photos)
    predict("photos", "--out", "out.jsonl")
    assert len(examined) == 3


def test_a_second_run_leaves_the_first_ones_file_alone(interrupt, predict, toy_model):
    interrupt()
    Path("out.jsonl").write_text("the first run's rows")
    with closing(leaflens.predict_files("photos", toy_model, resume="out.jsonl")) as first:
        next(first)
        second = predict("photos", "--out", "out.jsonl")
    assert (second.code, Path("out.jsonl").read_text()) == (2, "the first run's rows")
    assert "Another run" in second.err


@pytest.mark.parametrize("spoil", [Path.mkdir, lambda path: path.write_text("damaged" * 100)])
def test_results_are_written_where_no_journal_can_be(predict, photos, spoil):
    spoil(Path(".out.jsonl.resume"))
    assert "cannot be resumed" in predict("photos", "--out", "out.jsonl").err
    assert len(rows_in()) == 7


def test_a_journal_never_waits_for_the_end_of_the_listing(toy_model, photos, tmp_path):
    endless = repeat(photos / "apple___rust/700.jpg")
    with closing(leaflens.predict_files(endless, toy_model, resume=tmp_path / "j")) as results:
        assert next(results).predictions[0].label == "apple___rust"


@pytest.mark.skipif(sys.platform == "win32", reason="there is no such device")
def test_out_may_be_a_device(start, photos):
    out, _ = start("photos", "--out", "/dev/stdout", "--format", "jsonl").communicate()
    assert len(out.splitlines()) == 7
