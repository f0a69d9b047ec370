"""Floors on real photos. They guard against a broken model, and are not for tuning one."""

import pytest

import leaflens
from leaflens.training.run import read_report


@pytest.mark.parametrize(("name", "floor"), [("plantdoc", 0.72), ("apple-china", 0.962)])
def test_the_shipped_model_is_right_in_the_field(real_data, name, floor):
    report = leaflens.evaluate(real_data / name / "test")
    assert report.accuracy >= floor
    assert report.right_when_ok.value >= 0.88


def test_the_lite_model_is_right_in_the_orchard(real_data):
    assert leaflens.evaluate(real_data / "apple-orchard/test", model="crops-lite").accuracy >= 0.95


@pytest.mark.parametrize(("name", "floor"), [("crops", 0.97), ("crops-lite", 0.8)])
def test_scenes_are_never_a_disease(real_data, name, floor):
    results = leaflens.predict_files(real_data / "unknown/scenes", leaflens.load(name))
    statuses = [result.status for result in results]
    assert "ok" not in statuses
    assert statuses.count("unknown") >= floor * len(statuses)


def test_quick_training_tells_cultivars_apart(real_data, tmp_path):
    leaflens.train(real_data / "grapevine-cultivars", out=tmp_path / "grapes")
    assert read_report(tmp_path / "grapes").accuracy >= 0.95
