"""The training loop: stages, epochs, the best epoch, and resuming."""

import copy
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from leaflens.errors import UsageError
from leaflens.evaluation.history import Epoch
from leaflens.progress import say, track
from leaflens.training.finetuning.device import best_device, fast_precision
from leaflens.training.finetuning.feed import Feed
from leaflens.training.finetuning.network import Network
from leaflens.training.finetuning.optimiser import create_optimiser, rate_factor
from leaflens.training.recipe import Stage

CHECKPOINT_SECONDS = 60


@dataclass
class Position:
    """How far the run has come."""

    stage: int = 1
    batch: int = 0
    loss_sum: float = 0
    right: int = 0
    seconds: float = 0
    history: list[Epoch] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def _merit(epoch: Epoch) -> tuple[float, float]:
    return epoch["validation_accuracy"], -epoch["validation_loss"]


class Engine:
    def __init__(self, network: Network, feed: Feed, folder: Path) -> None:
        self.device = best_device()
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # PyTorch's fused attention has a slow backward pass on the CPU.
        network.fuse_attention(self.device.type != "cpu")
        self.feed, self.recipe, self.folder = feed, feed.recipe, folder
        self.position = Position()
        self._optimiser_state: dict[str, Any] | None = None
        self._saved_at = time.monotonic()

    def run(self) -> list[Epoch]:
        """Train what is left, and leave the network on the CPU with its best epoch's weights."""
        self._resume()
        while self.position.stage <= len(self.recipe.stages):
            self._run_stage(self.recipe.stages[self.position.stage - 1])
            self.position.stage += 1
            self._save(None)
        self.network.load_state_dict(self.position.best_weights)
        self.network.cpu().eval()
        return self.position.history

    def _run_stage(self, stage: Stage) -> None:
        optimiser = create_optimiser(stage, self.network.begin_stage(stage))
        if self._optimiser_state:
            optimiser.load_state_dict(self._optimiser_state)
            self._optimiser_state = None
        views = validation = None
        if stage.frozen == 1:
            views, validation = self._frozen_features(stage)
        while not self._stage_is_over(stage):
            self._train_epoch(stage, optimiser, views)
            self._close_epoch(stage, validation)
            if views is None:
                self._save(optimiser)

    def _stage_epochs(self) -> list[Epoch]:
        return [epoch for epoch in self.position.history if epoch["stage"] == self.position.stage]

    def _stage_is_over(self, stage: Stage) -> bool:
        epochs = self._stage_epochs()
        if epochs and stage.patience:
            since_best = len(epochs) - 1 - epochs.index(max(epochs, key=_merit))
            if since_best >= stage.patience:
                return True
        return len(epochs) >= stage.epochs

    def _train_epoch(
        self, stage: Stage, optimiser: torch.optim.Optimizer, views: Tensor | None
    ) -> None:
        position, number = self.position, len(self.position.history)
        losses = [epoch["validation_loss"] for epoch in self._stage_epochs()]
        batches = self.feed.epoch(number)
        left = batches[position.batch :]
        self.network.start_training()
        title = f"Stage {position.stage}, epoch {len(losses) + 1} of {stage.epochs}"
        for rows in track(left, title) if views is None else left:
            started = time.monotonic()
            share_done = (len(losses) + (position.batch + 0.5) / len(batches)) / stage.epochs
            for group in optimiser.param_groups:
                group["lr"] = group["full_lr"] * rate_factor(stage, share_done, losses)
            torch.manual_seed(hash((self.feed.seed, number, position.batch)))
            if views is None:
                pixels = self.feed.train_pixels(rows, (0, number, position.batch))
                with fast_precision(self.device):
                    pooled = self.network.features(pixels.to(self.device))[0]
            else:
                pooled = views[torch.randint(len(views), rows.shape), rows].to(self.device)
            self._learn(pooled, self.feed.train_targets[rows].to(self.device), optimiser)
            position.batch += 1
            position.seconds += time.monotonic() - started
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._save(optimiser)

    def _learn(self, pooled: Tensor, targets: Tensor, optimiser: torch.optim.Optimizer) -> None:
        logits = self.network.classify(pooled.float())
        loss = cross_entropy(logits, targets, label_smoothing=self.recipe.label_smoothing)
        if not loss.isfinite():
            raise UsageError("Training diverged. Lower the recipe's learning_rate.")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        self.position.loss_sum += loss.item() * len(targets)
        self.position.right += int((logits.argmax(1) == targets).sum())

    def _close_epoch(self, stage: Stage, pooled: Tensor | None) -> None:
        position, targets = self.position, self.feed.validation_targets
        is_full_pass = pooled is None
        if pooled is None:
            pooled = self._pool(self.feed.validation_pixels())
        with torch.no_grad():
            logits = self.network.eval().classify(pooled.to(self.device)).cpu()
        epoch = Epoch(
            stage=position.stage,
            train_loss=position.loss_sum / self.feed.epoch_size,
            train_accuracy=position.right / self.feed.epoch_size,
            validation_loss=cross_entropy(logits, targets).item(),
            validation_accuracy=(logits.argmax(1) == targets).float().mean().item(),
            seconds=position.seconds,
        )
        position.history.append(epoch)
        if max(position.history, key=_merit) is epoch:
            position.best_weights = copy.deepcopy(self.network.state_dict())
        position.batch, position.loss_sum, position.right, position.seconds = 0, 0, 0, 0
        done = len(self._stage_epochs())
        left = sum(later.epochs for later in self.recipe.stages[position.stage - 1 :]) - done
        say(
            f"Stage {position.stage}, epoch {done} of {stage.epochs}: validation accuracy "
            f"{epoch['validation_accuracy']:.1%}, loss {epoch['validation_loss']:.3f}"
            + (f"; about {left * epoch['seconds'] / 60:.0f} min left" if is_full_pass else "")
        )

    def _frozen_features(self, stage: Stage) -> tuple[Tensor, Tensor]:
        """A frozen backbone gives the same features every epoch, so they are computed once."""
        file = self.folder / f"features-{self.position.stage}.pt"
        if not file.exists():
            views = [
                self._pool(track(self.feed.train_view(view), "Features", self.feed.view_batches))
                for view in range(stage.views)
            ]
            _write((torch.stack(views), self._pool(self.feed.validation_pixels())), file)
        features: tuple[Tensor, Tensor] = torch.load(file)
        return features

    def _pool(self, batches: Iterable[Tensor]) -> Tensor:
        self.network.eval()
        with torch.no_grad(), fast_precision(self.device):
            pooled = [self.network.features(batch.to(self.device))[0].cpu() for batch in batches]
        return torch.cat(pooled).float()

    def _save(self, optimiser: torch.optim.Optimizer | None) -> None:
        state = (
            vars(self.position),
            self.network.state_dict(),
            optimiser and optimiser.state_dict(),
        )
        _write(state, self.folder / "checkpoint.pt")
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if (file := self.folder / "checkpoint.pt").exists():
            position, weights, self._optimiser_state = torch.load(file, map_location="cpu")
            self.position = Position(**position)
            self.network.load_state_dict(weights)
            epochs, batches = len(self.position.history), self.position.batch
            say(f"Resuming after {epochs} epochs and {batches} batches.")


def _write(state: object, file: Path) -> None:
    partial = file.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(file)
