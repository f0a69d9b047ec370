import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import draw_leaf

import leaflens
from leaflens.explaining.layers import feature_maps
from leaflens.models.folder import write_card
from leaflens.training.augmentation import augment, reframe
from leaflens.training.opinions import form_opinions, soft_targets
from leaflens.training.recipe import Augmentation

torch = pytest.importorskip("torch", reason="fine-tuning needs the [train] extra")

from leaflens.training.finetuning.imitation import Imitation  # noqa: E402
from leaflens.training.finetuning.lessons import Lessons  # noqa: E402
from leaflens.training.finetuning.network import Network  # noqa: E402
from leaflens.training.recipe import Stage, Teacher  # noqa: E402


def test_a_wrong_label_is_softened_and_a_right_one_stands(split):
    labels = sorted({photo.label for photo in split.train})
    truth = np.searchsorted(labels, [photo.label for photo in split.train])
    embeddings = np.repeat(np.eye(3), 8, 1)[truth] + np.random.default_rng(0).normal(
        0, 0.1, (len(truth), 24)
    )
    wrong = (truth[0] + 1) % 3
    photos = [replace(split.train[0], label=labels[wrong]), *split.train[1:]]
    opinions = form_opinions(photos[:-1], embeddings[:-1], split.family, share=0.5)
    targets = soft_targets(photos, labels, opinions, smoothing=0.3)
    assert targets.sum(1) == pytest.approx(1)
    assert targets[0, [truth[0], wrong]] == pytest.approx([0.5, 0.5], abs=0.1)
    assert (targets[np.arange(1, len(truth) - 1), truth[1:-1]] > 0.85).all()
    assert sorted(targets[-1]) == pytest.approx([0.1, 0.1, 0.8])


@given(st.integers(0, 10_000))
def test_a_small_grid_is_framed_as_the_photo_is(seed):
    settings = Augmentation(min_area=0.3, max_area=1.4, stretch=1.5, rotation=180, flips=True)
    ramp = np.arange(0, 256, 4, dtype=np.uint8)
    places = np.dstack(np.broadcast_arrays(ramp, ramp[:, None], ramp))
    photo = augment(places, 56, settings, np.random.default_rng(seed))
    grid = np.asarray(reframe(places, 8, settings, np.random.default_rng(seed)))
    assert np.abs(photo.reshape(8, 7, 8, 7, 3).mean((1, 3)) - grid).max() < 10


def test_cells_are_matched_by_place_through_flips_and_dropped_patches(make_feed):
    """The teacher's cells are the colours at their places, which even random patches show."""
    feed = make_feed({"backbone": "test_vit", "augmentation.min_area": 0.4})
    network, rows = Network(feed.recipe, 3), np.arange(feed.photo_count)
    colours = feed.view(rows, 0).float().view(-1, 4, 16, 4, 16, 3).mean((2, 4)).flatten(1, 2)

    def loss(cells, photos=rows):
        lessons = Lessons(rows[:30], colours[:30, 0].numpy(), cells[:30].numpy(), {}, [])
        imitation = Imitation(Teacher(model="x", embedding_weight=0), lessons, network, 64)
        imitation.prepare(network, feed)
        network.begin_stage(Stage(epochs=1, patch_drop=0.5))
        batch = feed.batch(photos, (1,))
        pooled, own = network.train().features(batch.pixels)
        return imitation.loss(batch, photos, pooled, own, network.cells_kept()).item()

    assert loss(colours) < 0.5 * loss(colours.roll(6, 1))
    assert loss(colours, rows[30:]) == 0


def test_depth_keeps_a_transformers_first_blocks_and_fits_no_other_network(make_feed):
    recipe = make_feed({"backbone": "test_vit", "depth": 2}).recipe
    assert len(Network(recipe, 3).trunk.blocks) == 2
    for change in ({"depth": 99}, {"backbone": "test_resnet"}):
        with pytest.raises(leaflens.UsageError, match="depth needs"):
            Network(recipe.model_copy(update=change), 3)


def test_a_model_teaches_a_small_network_and_passes_on_its_terms_and_caution(
    photos, tiny, toy_model, toy_model_folder, tmp_path
):
    cautious = shutil.copytree(toy_model_folder, tmp_path / "cautious")
    calibration = toy_model.card.calibration.model_copy(update={"sure_probability": 0.995})
    write_card(toy_model.card.model_copy(update={"calibration": calibration}), cautious)
    overrides = {"teacher.model": str(cautious), "head.refit": True, "head.drawn_non_leaves": 20}
    student = leaflens.train(photos, tmp_path / "small", recipe=tiny, overrides=overrides)
    assert student.card.scores["accuracy"] > 0.75
    assert student.card.credits == toy_model.card.credits != []
    assert student.card.calibration.sure_probability == 0.995


def test_a_teacher_that_frames_photos_otherwise_is_refused(photos, tiny, tmp_path):
    overrides = {"teacher.model": "crops", "fit": "pad"}
    with pytest.raises(leaflens.UsageError, match="same fit"):
        leaflens.train(photos, tmp_path / "small", recipe=tiny, overrides=overrides)


def test_a_distilled_model_is_small_and_explains_itself(photos, toy_model_folder, tmp_path):
    overrides = {"teacher.model": str(toy_model_folder), "pretrained": False, "size": 64}
    overrides |= {"batch_size": 8, "stages.2.epochs": 8, "head.drawn_non_leaves": 20}
    student = leaflens.train(photos, tmp_path / "small", recipe="distil", overrides=overrides)
    assert len(student.backbone.graph) < 2.1 * student.card.parameters < 6_500_000
    assert student.card.scores["accuracy"] > 0.6
    assert student.classifier.non_leaf_weights is not None
    leaf = draw_leaf()
    assert np.linalg.norm(student.backbone.features(leaf).embedding) == pytest.approx(1)
    assert len(feature_maps(student.backbone.graph, student.card.preprocessing.pixels(leaf))) == 4
    assert student.heatmap(leaf).tobytes() != leaf.tobytes()
