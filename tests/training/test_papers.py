import numpy as np
import pytest
from synthetic import draw_leaf

import leaflens
from leaflens.training.recipe import built_in_names, load_recipe

torch = pytest.importorskip("torch", reason="fine-tuning needs the [train] extra")

from leaflens.models.backbone import Features  # noqa: E402
from leaflens.training.finetuning import ddt_crops, trunk  # noqa: E402
from leaflens.training.finetuning.device import avoid_slow_cpu_gradients  # noqa: E402
from leaflens.training.finetuning.feed import Batch  # noqa: E402
from leaflens.training.finetuning.network import Network  # noqa: E402
from leaflens.training.finetuning.objective import Objective  # noqa: E402

PAPERS = sorted(set(built_in_names()) - {"quick", "finetune", "distil"})


def untrained(name, **overrides):
    return load_recipe(name, {"pretrained": False, "size": 96} | overrides)


@pytest.mark.parametrize("name", PAPERS)
def test_every_papers_network_takes_a_training_step(name):
    recipe = untrained(name)
    objective = Objective(Network(recipe, 2), recipe, np.eye(2, dtype=np.float32), None)
    objective.begin_stage(recipe.stages[-1])
    objective.start_training()
    torch.nn.init.normal_(objective.network.classifier.weight)
    pixels = torch.randint(255, (2, 96, 96, 3), dtype=torch.uint8)
    objective.loss(Batch(np.arange(2), pixels), None)[0].backward()
    for part in (objective.network.trunk, *objective.auxiliary):
        assert next(part.parameters()).grad.abs().sum() > 0


def test_the_slim_network_has_four_modules_and_few_parameters():
    slim, baseline = (Network(untrained(f"inception-{name}"), 3) for name in ("slim", "baseline"))
    modules = [
        sum(type(each).__name__.startswith("Inception") for each in network.trunk.modules())
        for network in (slim.cpu(), baseline)
    ]
    # The baseline's own class, InceptionV3, is counted with its 11 modules.
    assert modules == [4, 12]
    sizes = [sum(each.numel() for each in network.parameters()) for network in (slim, baseline)]
    assert sizes[0] <= 0.175 * sizes[1]


def test_a_papers_model_keeps_its_preprocessing(photos, tmp_path):
    overrides = {"size": 96, "epoch_size": 64, "stages.1.epochs": 2, "head.drawn_non_leaves": 20}
    model = leaflens.train(photos, tmp_path / "mine", recipe="inception-slim", overrides=overrides)
    assert model.card.preprocessing == load_recipe("inception-slim", overrides).preprocessing
    assert model.card.preprocessing.cut_to_leaf
    assert model.predict(draw_leaf()).status != "error"


def test_an_auxiliary_layer_that_is_not_there_is_named(tiny):
    recipe = load_recipe(tiny, {"head.auxiliary": ["Mixed_5d"]})
    with pytest.raises(leaflens.UsageError, match="no layer Mixed_5d"):
        Objective(Network(recipe, 2), recipe, np.eye(2), None)


def test_an_se_network_starts_as_its_plain_twin(monkeypatch):
    twin = trunk.create_trunk(untrained("cultivar-resnet50")).eval()
    for block in twin.layer4:
        torch.nn.init.normal_(block.bn3.weight)
        torch.nn.init.normal_(block.bn3.bias)
    create = trunk._create
    monkeypatch.setattr(
        trunk, "_create", lambda name, *rest: twin if name == "twin" else create(name, *rest)
    )
    gated = trunk.create_trunk(untrained("cultivar-se-resnet50", plain_twin="twin")).eval()
    pixels = torch.randn(1, 3, 64, 64)
    assert torch.allclose(gated(pixels), twin(pixels), atol=1e-4)
    with pytest.raises(leaflens.UsageError, match="plain_twin"):
        trunk.create_trunk(untrained("cultivar-se-resnext50", plain_twin="twin"))


def test_copies_are_the_photo_and_fixed_versions_of_it(make_feed, split):
    feed, count = make_feed({"copies": 5}), len(split.train)
    assert sorted(np.concatenate(feed.epoch(0))) == list(range(5 * count))
    rows = 3 + count * np.arange(5)
    first, later = (feed.batch(rows, (0, epoch, 0)).pixels for epoch in (0, 1))
    assert torch.equal(first, later)
    assert (first[0].numpy() == feed.plain(3)).all()
    assert len(first.unique(dim=0)) == 5
    assert len(feed.targets_of(rows).unique()) == 1


def test_ddt_crops_join_the_training_photos_alone(make_feed, split, monkeypatch):
    def colours(_network, photos):
        return (Features(None, each[2::4, 2::4].reshape(-1, 3) - 100.0) for each in photos)

    monkeypatch.setattr(ddt_crops, "pretrained_network", lambda *_: None)
    monkeypatch.setattr(ddt_crops, "describe_all", colours)
    feed, count = make_feed({"ddt": "colours"}), len(split.train)
    assert feed.epoch_size == 2 * count
    assert len(feed.validation_targets) == len(split.validation)
    whole, crops = (feed.view(start + np.arange(count), 0).int() for start in (0, count))
    green = [(each[..., 1] > each[..., 0] + 20).float().mean() for each in (whole, crops)]
    assert green[1] > 1.2 * green[0]


def test_depthwise_layers_learn_in_fp32_and_give_the_same_values():
    layer = torch.nn.Conv2d(8, 8, 5, groups=8)
    values = torch.randn(2, 8, 9, 9).bfloat16().requires_grad_()
    exact = layer(values.float())
    avoid_slow_cpu_gradients(layer)
    with torch.autocast("cpu", torch.bfloat16):
        found = layer(values)
    assert torch.equal(found, exact.bfloat16())
    found.sum().backward()
    assert values.grad.any()
    assert layer.weight.grad.any()
