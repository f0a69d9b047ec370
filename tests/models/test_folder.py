import json
import shutil
from pathlib import Path

import pytest
from synthetic import draw_leaf

import leaflens
from leaflens.imaging.preprocessing import Preprocessing
from leaflens.models.folder import SHIPPED, staged_folder, write_card


@pytest.fixture
def folder(toy_model_folder, tmp_path):
    return shutil.copytree(toy_model_folder, tmp_path / "模型")


def edit_card(folder, **changes):
    card = json.loads((folder / "card.json").read_bytes())
    (folder / "card.json").write_text(json.dumps(card | changes))


def test_a_moved_model_with_reordered_labels_gives_the_same_answers(folder, toy_model):
    edit_card(folder, labels=toy_model.labels[::-1])
    assert leaflens.load(folder).predict(draw_leaf()) == toy_model.predict(draw_leaf())


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit_card(folder, format_version=3, labels="shaped differently")
    with pytest.raises(leaflens.ModelError, match=r"version 3.*Upgrade"):
        leaflens.load(folder)


@pytest.mark.parametrize("name", ["card.json", "backbone.onnx", "classifier.npz"])
@pytest.mark.parametrize("damage", ["cut", "missing"])
def test_a_damaged_file_is_named(folder, name, damage):
    if damage == "cut":
        (folder / name).write_bytes((folder / name).read_bytes()[:-100])
    else:
        (folder / name).unlink()
    with pytest.raises(leaflens.ModelError, match=name):
        leaflens.load(folder)


@pytest.mark.parametrize("change", [{"labels": ["a", "b"]}, {"calibration": {}}])
def test_a_card_that_does_not_fit_is_damage(folder, change):
    edit_card(folder, **change)
    with pytest.raises(leaflens.ModelError, match="damaged"):
        leaflens.load(folder)


def test_a_wrong_name_lists_the_shipped_models():
    with pytest.raises(leaflens.ModelError, match="crops, crops-lite, crops-open"):
        leaflens.load("crop")


def test_a_failed_write_leaves_the_old_model(folder):
    before = leaflens.load(folder).fingerprint
    with pytest.raises(KeyboardInterrupt), staged_folder(folder, overwrite=True) as new:
        (new / "card.json").write_text("half")
        raise KeyboardInterrupt
    assert leaflens.load(folder).fingerprint == before
    assert list(folder.parent.iterdir()) == [folder]


def test_overwriting_keeps_the_users_own_files(folder):
    (folder / "notes.txt").write_text("mine")
    with staged_folder(folder, overwrite=True) as new:
        (new / "card.json").write_text("new")
    assert [(folder / name).read_text() for name in ("notes.txt", "card.json")] == ["mine", "new"]


def test_the_shipped_model_is_small_and_credits_its_data():
    assert sum(file.stat().st_size for file in (SHIPPED / "crops").iterdir()) <= 30_000_000
    terms = {credit.name: credit.terms for credit in leaflens.load().card.credits}
    assert {"plantdoc", "plantvillage", "apple-orchard"} < terms.keys()
    assert "non-commercial" in terms["apple-china"]


def test_the_open_model_shares_the_backbone_and_nothing_non_commercial():
    full, open_model = leaflens.load(), leaflens.load("crops-open")
    assert open_model.backbone.graph == full.backbone.graph
    assert not list((SHIPPED / "crops-open").glob("*.onnx"))
    assert "apple___brown_spot" in set(full.labels) - set(open_model.labels)
    assert not [each for each in open_model.card.credits if "non-commercial" in each.terms]


def test_the_lite_model_is_small_and_no_bolder_than_its_teacher():
    full, lite = leaflens.load(), leaflens.load("crops-lite")
    assert sum(file.stat().st_size for file in (SHIPPED / "crops-lite").iterdir()) <= 8_000_000
    assert lite.labels == full.labels
    assert lite.card.calibration.sure_probability >= full.card.calibration.sure_probability
    assert [each for each in lite.card.credits if "non-commercial" in each.terms]


def test_models_of_format_1_keep_the_fingerprints_that_scans_store():
    stored = leaflens.load(Path(__file__).parents[1] / "stored/version-1/tiny")
    assert stored.fingerprint == "7dede9ce40f3"
    assert stored.classifier.vote == 0


@pytest.mark.parametrize(
    "step", [{}, {"segmentation": "grabcut"}, {"cut_to_leaf": True}, {"even_light": True}]
)
def test_a_leaf_step_travels_in_the_card(folder, toy_model, step):
    steps = Preprocessing(**step)
    write_card(toy_model.card.model_copy(update={"preprocessing": steps}), folder)
    model = leaflens.load(folder)
    assert model.backbone.preprocessing == steps
    assert (model.fingerprint != toy_model.fingerprint) == bool(step)
