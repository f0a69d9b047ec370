"""The scripts that build the shipped models, on drawn leaves and tiny networks."""

import numpy as np
import pytest

import leaflens
from leaflens.training.recipe import load_recipe

pytest.importorskip("torch", reason="fine-tuning needs the [train] extra")

from build_crops import CROPS, LITE, TEACHER
from finishing import Exported
from networks import train_network


@pytest.mark.parametrize("file", [TEACHER, CROPS, LITE])
def test_the_shipped_recipes_train_a_backbone(file):
    assert load_recipe(file).stages[-1].frozen < 1


def test_a_student_learns_from_its_tutors_answers_and_not_from_the_labels(tiny, split, tmp_path):
    teaching = load_recipe(tiny, {"backbone": "test_vit", "size": 224, "head.hidden": []})
    teaching = teaching.model_copy(update={"stages": teaching.stages[:1]})
    tutor = train_network(teaching, split, {}, tmp_path).as_tutor(split, {})
    tutor.bias[1] += 100
    learning = {"teacher.backbone": "test_vit", "head.refit": True, "head.augmented_views": 1}
    learning |= {"head.hidden": [], "stages": [{"epochs": 1, "learning_rate": 1e-3}]}
    student = train_network(load_recipe(tiny, learning), split, {}, tmp_path, tutor)
    weights, bias = (each.detach().numpy() for each in student.network.classifier.parameters())
    assert set(np.argmax(student.embed(split.validation) @ weights.T + bias, 1)) == {1}

    Exported(student, split, {}, tmp_path).save(split, [], tmp_path / "model")
    assert leaflens.load(tmp_path / "model").card.scores["accuracy"] > 0.75
