import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from synthetic import draw_leaf

import leaflens
from leaflens.training.drawings import draw_non_leaf
from leaflens.training.recipe import Stage, load_recipe

torch = pytest.importorskip("torch", reason="fine-tuning needs the [train] extra")

from leaflens.training.finetuning import pipeline  # noqa: E402
from leaflens.training.finetuning.embedder import Embedder  # noqa: E402
from leaflens.training.finetuning.export import export_graph  # noqa: E402
from leaflens.training.finetuning.fusing import fuse_attention  # noqa: E402
from leaflens.training.finetuning.network import Network  # noqa: E402
from leaflens.training.finetuning.optimiser import rate_factor  # noqa: E402


@pytest.fixture(scope="module")
def compared(photos, tiny, tmp_path_factory, on_mobile_backbone):
    folder = tmp_path_factory.mktemp("comparison")
    with on_mobile_backbone():
        return folder, leaflens.compare(photos, ["quick", tiny], folder)


def test_a_fine_tuned_model_learns_predicts_and_explains(compared):
    folder, comparison = compared
    report, model = comparison.reports[1], leaflens.load(folder / "tiny")
    assert report.accuracy > 0.75
    assert [epoch["stage"] for epoch in report.history] == [1] + [2] * 12
    assert (
        model.predict(draw_leaf("maize___healthy", 800)).predictions[0].label == "maize___healthy"
    )
    assert model.heatmap(draw_leaf()).tobytes() != draw_leaf().tobytes()
    assert b"site-packages" not in model.backbone.graph


def test_a_fine_tuned_convolutional_model_refuses_more_drawings_for_its_score(compared):
    model = leaflens.load(compared[0] / "tiny")
    drawings = (draw_non_leaf(256, np.random.default_rng(seed)) for seed in range(5000, 5040))
    evidence = [model.examine(each) for each in drawings]
    scored, unscored = (
        sum(model.answer(None, [each], None, 1).status == "unknown" for each in found)
        for found in (evidence, [replace(each, non_leaf_score=0) for each in evidence])
    )
    # A tiny network that starts from nothing tells only some of them apart.
    assert scored >= unscored + 4


def test_recipes_are_compared_on_the_same_test_photos(compared):
    folder, comparison = compared
    quick, tuned = ([each.photo for each in report.outcomes] for report in comparison.reports)
    assert quick == tuned
    assert "within noise" in (folder / "comparison.html").read_text(encoding="utf-8")


def test_a_repeated_comparison_keeps_its_models_but_another_split_does_not(
    compared, photos, tiny, mobile_backbone
):
    folder, comparison = compared
    assert leaflens.compare(photos, ["quick", tiny], folder) == comparison
    with pytest.raises(leaflens.UsageError, match="--overwrite"):
        leaflens.compare(photos, ["quick", tiny], folder, seed=1)


def test_a_killed_run_resumes_to_the_same_model(compared, photos, tiny, tmp_path):
    command = [sys.executable, "-m", "leaflens", "train", photos, "--recipe", tiny, "--out", "mine"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as first:
        next(line for line in first.stderr if "epoch 3 of 12:" in line)
        first.kill()
    assert not (tmp_path / "mine").exists()
    second = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Resuming" in second.stderr
    assert "epoch 1 of 12" not in second.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["mine"]
    resumed, whole = leaflens.load(tmp_path / "mine"), leaflens.load(compared[0] / "tiny")
    assert resumed.classifier.weights == pytest.approx(whole.classifier.weights, abs=1e-5)


def test_the_default_recipe_trains_a_transformer_and_stops_early(run, photos):
    settings = [
        "pretrained=false",
        "size=64",
        "stages.2.patience=1",
        "stages.2.learning_rate=1e-9",
        "stages.2.head_learning_rate=1e-30",
        "head.taps=['blocks.2']",
        "head.drawn_non_leaves=20",
    ]
    done = run(
        *("train", photos, "--out", "mine", "--recipe", "finetune", "--format", "json"),
        *("--backbone", "test_vit", "--epochs", "9"),
        *(f"--set={setting}" for setting in settings),
    )
    report = json.loads(done.out)
    assert 9 < len(report["history"]) < 18
    assert "quantised" in " ".join(report["notes"])
    assert report["accuracy"] > 0.6


def test_fused_attention_computes_the_same(tiny):
    recipe = load_recipe(tiny, {"backbone": "test_vit"})
    exact = export_graph(Embedder(Network(recipe, 3), []), recipe)
    model = fuse_attention(onnx.load_from_string(exact.graph))
    operators = [node.op_type for node in model.graph.node]
    assert (operators.count("MultiHeadAttention"), operators.count("Softmax")) == (6, 0)
    fused = replace(exact, graph=model.SerializeToString())
    leaf = draw_leaf()
    assert fused.features(leaf).cells == pytest.approx(exact.features(leaf).cells, abs=1e-5)


def test_an_export_that_differs_from_pytorch_is_refused(photos, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "embed_all", lambda photos, _: np.ones((len(photos), 32)))
    with pytest.raises(leaflens.ModelError, match="does not match PyTorch"):
        leaflens.train(photos, tmp_path / "mine", recipe=tiny, overrides={"stages.*.epochs": 1})


def test_an_unknown_backbone_is_named(photos, tiny, tmp_path):
    with pytest.raises(leaflens.UsageError, match="resnet51"):
        leaflens.train(photos, tmp_path / "mine", recipe=tiny, overrides={"backbone": "resnet51"})


@pytest.mark.parametrize(
    "name", ["test_vit", "test_efficientnet", "test_convnext", "test_mambaout"]
)
def test_early_layers_freeze_and_later_ones_learn_faster(tiny, name):
    network = Network(load_recipe(tiny, {"backbone": name}), class_count=3)
    groups = network.begin_stage(Stage(epochs=1, frozen=0.3, layer_decay=0.5, head_learning_rate=1))
    rates = {id(parameter): group["lr"] for group in groups for parameter in group["params"]}
    trunk = [rates.get(id(parameter), 0) for parameter in network.trunk.parameters()]
    assert trunk[0] == 0
    assert max(trunk) == 1e-4
    assert len(set(trunk)) > 2
    assert rates[id(network.classifier.weight)] == 1
    assert network(torch.zeros(2, 64, 64, 3)).shape == (2, 3)


def test_blending_moves_the_backbone_back_and_leaves_the_head(tiny):
    network = Network(load_recipe(tiny), class_count=3)
    before = {name: weights.clone() for name, weights in network.state_dict().items()}
    network.blend_with({name: 0 * w for name, w in network.trunk.state_dict().items()}, 0.25)
    assert torch.allclose(network.trunk.conv1[0].weight, 0.75 * before["trunk.conv1.0.weight"])
    assert torch.equal(network.neck[0].weight, before["neck.0.weight"])


def test_the_rate_falls_tenfold_after_two_epochs_without_progress():
    stage = Stage(epochs=9, schedule="plateau")
    losses = [3, 2, 2.5, 2.1, 1]
    assert [rate_factor(stage, 0, losses[:n]) for n in (3, 4, 5)] == [1, 0.1, 0.1]


def test_a_frozen_network_remembers_its_photos_without_a_second_look(
    photos, split, tiny, tmp_path, monkeypatch
):
    embedded, embed_all = [], pipeline.embed_all
    monkeypatch.setattr(
        pipeline, "embed_all", lambda some, graph: embedded.extend(some) or embed_all(some, graph)
    )
    stages = [{"frozen": 1, "epochs": 2, "views": 2}]
    model = leaflens.train(photos, tmp_path / "mine", recipe=tiny, overrides={"stages": stages})
    assert {photo.name for photo in embedded} == {photo.name for photo in split.validation}
    exported = embed_all(split.train, model.backbone)
    gap = np.linalg.norm(model.classifier.space.centre - exported.mean(0))
    assert gap < 0.03 * np.linalg.norm(exported.mean(0))
