import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import draw_leaf, draw_noise, write_leaves

import leaflens
from leaflens.datasets.photos import LabelledPhoto
from leaflens.training.balancing import photo_weights
from leaflens.training.folds import assign_folds
from leaflens.training.remembering import learn_space, remember

TWO = ["apple___rust", "maize___healthy"]


def read(file):
    return json.loads(file.read_bytes())


@pytest.mark.usefixtures("mobile_backbone")
def test_cultivar_names_work_and_skipped_files_are_named(run, tmp_path):
    photos = write_leaves(tmp_path / "photos", TWO, count=8)
    (photos / TWO[0]).rename(photos / "红星")
    (photos / TWO[1]).rename(photos / "Golden <b>")
    (photos / "红星/cut.jpg").write_bytes(b"\xff\xd8\xff")
    done = run("train", "photos", "--out", "mine")
    assert done.code == 0
    assert "cut.jpg" in done.err
    assert "cross-validation" in done.out
    best = leaflens.load("mine").predict(draw_leaf(TWO[0], 700)).predictions[0]
    assert (best.label, best.name) == ("红星", "红星")
    assert "Golden <b>" not in (tmp_path / "mine/report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("mobile_backbone")
def test_a_model_is_overwritten_only_when_asked(run, toy_model_folder, tmp_path):
    shutil.copytree(toy_model_folder, tmp_path / "mine")
    write_leaves(tmp_path / "photos", TWO, count=5)
    refused = run("train", "photos", "--out", "mine")
    assert (refused.code, len(leaflens.load("mine").labels)) == (2, 6)
    assert "--overwrite" in refused.err
    assert run("train", "photos", "--out", "mine", "--overwrite").code == 0
    assert leaflens.load("mine").labels == TWO


def test_a_folder_that_is_no_model_is_never_overwritten(toy_photos):
    with pytest.raises(leaflens.UsageError, match="not a model"):
        leaflens.train(toy_photos, out=toy_photos, overwrite=True)


@pytest.mark.parametrize(
    ("labels", "count", "cause"), [(TWO[:1], 5, "two classes"), (TWO, 1, "few")]
)
@pytest.mark.usefixtures("mobile_backbone")
def test_too_little_data_says_what_is_missing(tmp_path, labels, count, cause):
    with pytest.raises(leaflens.DataError, match=cause):
        leaflens.train(write_leaves(tmp_path / "photos", labels, count), out=tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


@pytest.mark.usefixtures("mobile_backbone")
def test_a_class_of_one_photo_is_kept_and_named(tmp_path):
    photos = write_leaves(write_leaves(tmp_path / "photos", TWO, 6), ["apple___scab"], 1)
    assert "apple___scab" in leaflens.train(photos, out=tmp_path / "mine").labels
    assert "apple___scab (1)" in " ".join(read(tmp_path / "mine/report.json")["notes"])


@pytest.mark.usefixtures("mobile_backbone")
def test_a_ready_made_test_is_scored_and_its_copies_are_dropped(run, tmp_path):
    write_leaves(tmp_path / "photos/Train", [*TWO, "apple___healthy"], count=7)
    write_leaves(tmp_path / "photos/TEST", TWO, count=3, first_seed=6)
    done = run("train", "photos", "--out", "mine", "--format", "json")
    report, split = json.loads(done.out), read(tmp_path / "mine/split.json")
    assert (report["photos"], report["accuracy"]) == (6, 1)
    assert (len(split["train"]), len(split["dropped"])) == (19, 2)
    assert "Dropped photos/Train/apple___rust/6.jpg" in done.err


@pytest.mark.usefixtures("mobile_backbone")
def test_meaningless_labels_score_as_chance_and_are_rarely_ok(tmp_path):
    for seed in range(50):
        (tmp_path / "photos" / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        for quality in (80, 95):
            file = tmp_path / "photos" / "ab"[seed % 2] / f"{seed}-{quality}.jpg"
            draw_leaf(seed=seed).save(file, quality=quality)
    leaflens.train(tmp_path / "photos", out=tmp_path / "mine")
    report = read(tmp_path / "mine/report.json")
    assert report["accuracy"] < 0.72
    assert report["answered_ok"]["value"] < 0.1


def test_leaves_in_another_light_are_named_but_not_ok(transformer_toy_model):
    model = transformer_toy_model
    for label in TWO:
        result = model.predict(np.uint8(np.asarray(draw_leaf(label, 700)) * [1, 0.85, 0.65]))
        assert (result.status, result.reason_code) == ("uncertain", "unfamiliar")
        assert result.predictions[0].label == label
    assert model.predict(draw_noise()).status == "unknown"


def test_extending_adds_a_class_and_keeps_the_old_ones(run, tmp_path):
    old_labels = ["apple___healthy", *TWO]
    write_leaves(tmp_path / "old", old_labels, count=10)
    (tmp_path / "names.toml").write_text('[labels.apple___rust]\nname.en = "Orange spots"\n')
    assert run("train", "old", "--out", "base", "--catalog", "names.toml").code == 0
    shutil.rmtree(tmp_path / "old")
    new = write_leaves(tmp_path / "new", ["apple___scab", "apple___rust"], 10, first_seed=50)
    (new / "apple___rust").rename(new / "Apple___Rust")
    done = run("train", "new", "--extend", "base", "--out", "mine")
    model = leaflens.load("mine")
    assert "Before" in done.out
    assert model.labels == sorted([*old_labels, "apple___scab"])
    assert model.catalog.name("apple___rust") == "Orange spots"
    for label in model.labels:
        assert model.predict(draw_leaf(label, 701)).predictions[0].label == label
    assert "ok" in {model.predict(draw_leaf("apple___scab", seed)).status for seed in (1, 2, 3)}


def test_one_correction_is_enough_to_extend(toy_model_folder, toy_model, tmp_path):
    photos = write_leaves(tmp_path / "new", ["apple___rust"], 1, first_seed=702)
    model = leaflens.train(photos, out=tmp_path / "mine", extend=toy_model_folder)
    assert model.labels == toy_model.labels
    assert model.card.photo_counts["apple___rust"] == 21


def labelled(number, label, source="photos"):
    return LabelledPhoto(str(number), label, source, None, None, None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 3)), min_size=1, max_size=40))
def test_folds_keep_families_whole_and_spread_each_class(families):
    rows = [(n, label) for n, (label, size) in enumerate(families) for _ in range(size)]
    photos = [labelled(row, label) for row, (_, label) in enumerate(rows)]
    folds = assign_folds(photos, {str(row): family for row, (family, _) in enumerate(rows)})
    assert len({(family, fold) for (family, _), fold in zip(rows, folds, strict=True)}) == len(
        families
    )
    for label in "abc":
        assert np.ptp(np.bincount(folds[[p.label == label for p in photos]], minlength=5)) <= 3


def test_balancing_evens_out_classes_and_sources():
    photos = [labelled(0, "a", "field"), *[labelled(1, "b", "lab")] * 3]
    assert photo_weights(photos, classes=1) == pytest.approx([2, 2 / 3, 2 / 3, 2 / 3])
    assert photo_weights(photos, sources=1) == pytest.approx(photo_weights(photos, classes=1))
    assert photo_weights(photos, source_weights={"field": 5}) == pytest.approx([2.5, 0.5, 0.5, 0.5])


def test_the_memory_is_bounded_faithful_and_keeps_small_classes_whole():
    embeddings = np.random.default_rng(0).normal(3, 2, (3000, 2000)).astype(np.float32)
    targets = (np.arange(3000) >= 5).astype(int)
    space = learn_space(embeddings, targets)
    memory = remember(space.points(embeddings), targets)
    restored = space.embeddings(memory.points[memory.targets == 0])
    assert memory.codes.nbytes <= 5_000_000
    assert remember(space.points(embeddings), targets, megabytes=1).codes.nbytes == 1_000_000
    assert np.sort(restored[:, 0]) == pytest.approx(np.sort(embeddings[:5, 0]), abs=0.1)
