"""What training lowers: the label loss, with the auxiliary classifiers' and the teacher's."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from leaflens.errors import UsageError
from leaflens.models.backbone import Floats
from leaflens.training.finetuning.device import fast_precision
from leaflens.training.finetuning.feed import Batch, Feed
from leaflens.training.finetuning.imitation import Imitation
from leaflens.training.finetuning.lessons import Lessons
from leaflens.training.finetuning.network import Network
from leaflens.training.recipe import Recipe, Stage

# GoogLeNet's value.
_AUXILIARY_WEIGHT = 0.3


class Objective(nn.Module):
    """The network, and the layers that only help to train it."""

    def __init__(
        self, network: Network, recipe: Recipe, targets: Floats, lessons: Lessons | None
    ) -> None:
        super().__init__()
        self.network, self.targets = network, torch.from_numpy(targets)
        self.auxiliary_layers = recipe.head.auxiliary
        self.auxiliary = auxiliary_classifiers(network, recipe, targets.shape[1])
        self.imitation = None
        if recipe.teacher and lessons:
            self.imitation = Imitation(recipe.teacher, lessons, network, recipe.size)

    def begin_stage(self, stage: Stage) -> list[dict[str, object]]:
        """Return the optimiser's groups."""
        groups = self.network.begin_stage(stage)
        helpers = [p for name, p in self.named_parameters() if not name.startswith("network.")]
        rate = stage.head_learning_rate or stage.learning_rate
        if helpers:
            groups.append({"params": helpers, "lr": rate, "full_lr": rate, "weight_decay": 0})
        return groups

    def prepare(self, feed: Feed) -> None:
        """Call before a stage that trains the backbone."""
        if self.imitation:
            self.imitation.prepare(self.network, feed)

    def start_training(self) -> None:
        self.train()
        self.network.start_training()

    def loss(self, batch: Batch, frozen_features: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the batch's mean loss, and its logits."""
        network, device = self.network, self.network.mean.device
        photos = batch.rows % len(self.targets)
        targets = self.targets[photos].to(device)
        if frozen_features is not None:
            logits = network.classify(frozen_features.to(device))
            return cross_entropy(logits, targets), logits
        assert batch.pixels is not None
        with fast_precision(device), network.tapping(self.auxiliary_layers) as tapped:
            pooled, cells = network.features(batch.pixels.to(device))
            guesses = [head(each) for head, each in zip(self.auxiliary, tapped, strict=True)]
        logits = network.classify(pooled.float())
        loss = cross_entropy(logits, targets)
        for guess in guesses:
            loss = loss + _AUXILIARY_WEIGHT * cross_entropy(guess.float(), targets)
        if self.imitation:
            kept = network.cells_kept()
            loss = loss + self.imitation.loss(batch, photos, pooled.float(), cells, kept)
        return loss, logits


def auxiliary_classifiers(network: Network, recipe: Recipe, class_count: int) -> nn.ModuleList:
    """GoogLeNet's side classifiers, one for each layer that the recipe names."""
    layers = recipe.head.auxiliary
    if missing := set(layers) - dict(network.trunk.named_modules()).keys():
        raise UsageError(f"head.auxiliary: {recipe.backbone} has no layer {min(missing)}.")
    with network.tapping(layers) as outputs:
        network.describe(torch.zeros(1, recipe.size, recipe.size, 3))
    if len(outputs) != len(layers) or any(each.ndim != 4 for each in outputs):
        raise UsageError("head.auxiliary takes convolutional layers that run once.")
    return nn.ModuleList(
        nn.Sequential(
            nn.AdaptiveAvgPool2d(4),
            nn.Conv2d(each.shape[1], 128, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(128 * 16, 1024),
            nn.ReLU(),
            nn.Dropout(0.7),
            nn.Linear(1024, class_count),
        )
        for each in outputs
    )
