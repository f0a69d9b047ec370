from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from synthetic import draw_leaf, draw_noise, write_leaves

import leaflens
from leaflens.datasets.find import find_dataset
from leaflens.evaluation.scoring import examine_photos
from leaflens.models.closer_look import middle_of
from leaflens.models.folder import write_model


def looking_closer(model, temperature=1000):
    """At this temperature, every photo leaves the model torn."""
    calibration = model.card.calibration.model_copy(update={"temperature": temperature})
    card = model.card.model_copy(update={"closer_look": True, "calibration": calibration})
    return replace(model, card=card)


def test_a_torn_model_adds_the_middle_of_the_photo(toy_model):
    leaf = draw_leaf(seed=7, size=(400, 400))
    whole, middle = toy_model.examine(leaf), toy_model.examine(leaf.crop((70, 70, 330, 330)))
    found = looking_closer(toy_model).examine(leaf)
    assert found.logits == pytest.approx((whole.logits + middle.logits) / 2, abs=1e-3)
    assert found.logits != pytest.approx(whole.logits, abs=1e-2)
    assert found.remoteness == whole.remoteness


@pytest.mark.parametrize(("photo", "temperature"), [(draw_leaf(seed=7), 0.1), (draw_noise(), 1000)])
def test_sure_and_refused_photos_get_one_look(toy_model, photo, temperature):
    found = looking_closer(toy_model, temperature).examine(photo)
    assert (found.logits == toy_model.examine(photo).logits).all()


def test_an_evaluation_looks_as_a_prediction_does(toy_model, tmp_path):
    model = looking_closer(toy_model)
    photos = find_dataset(write_leaves(tmp_path, count=1)).photos
    photos, evidence, _ = examine_photos(model, photos)
    expected = [model.examine(photo.content()).logits for photo in photos]
    assert np.allclose([each.logits for each in evidence], expected, atol=1e-3)


def test_an_extended_model_goes_on_looking_closer(toy_model, tmp_path):
    card = toy_model.card.model_copy(update={"closer_look": True})
    (tmp_path / "old").mkdir()
    write_model(replace(toy_model, card=card), tmp_path / "old")
    assert leaflens.load(tmp_path / "old").fingerprint != toy_model.fingerprint
    photos = write_leaves(tmp_path / "photos", ["apple___rust"], count=6)
    assert leaflens.train(photos, tmp_path / "new", extend=tmp_path / "old").card.closer_look


def test_the_smallest_photo_has_a_middle():
    assert middle_of(Image.new("RGB", (1, 1))).size == (1, 1)
