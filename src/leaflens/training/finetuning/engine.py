"""The training loop: stages, epochs, the best epoch, and resuming."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils import clip_grad_norm_

from leaflens.errors import UsageError
from leaflens.evaluation.history import Epoch
from leaflens.parallel import map_ahead
from leaflens.progress import say, track
from leaflens.training.finetuning.device import avoid_slow_cpu_gradients, best_device
from leaflens.training.finetuning.feed import Batch, Feed, Rows
from leaflens.training.finetuning.objective import Objective
from leaflens.training.finetuning.optimiser import create_optimiser, rate_factor
from leaflens.training.finetuning.stored import save_atomically
from leaflens.training.finetuning.team import Team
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
    def __init__(self, objective: Objective, feed: Feed, folder: Path, team: Team) -> None:
        self.device = best_device()
        self.objective = objective.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network = objective.network
        # PyTorch's fused attention has a slow backward pass on the CPU.
        self.network.fuse_attention(self.device.type != "cpu")
        if self.device.type == "cpu":
            avoid_slow_cpu_gradients(self.network)
        self.feed, self.recipe, self.folder, self.team = feed, feed.recipe, folder, team
        # On the CPU, threads that augment ahead would only take cores from the network.
        self._load_each: Any = map if self.device.type == "cpu" else map_ahead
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
        started = time.monotonic()
        optimiser = create_optimiser(stage, self.objective.begin_stage(stage))
        views = validation = None
        if stage.frozen == 1:
            views, validation = self.frozen_features(self.position.stage)
        if self._optimiser_state:
            optimiser.load_state_dict(self._optimiser_state)
            self._optimiser_state = None
        elif views is None:
            self.objective.prepare(self.feed)
        self.objective.load_state_dict(self.team.leaders(self.objective.state_dict()))
        self.position.seconds += time.monotonic() - started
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
        self.objective.start_training()
        title = f"Stage {position.stage}, epoch {len(losses) + 1} of {stage.epochs}"
        left = range(position.batch, len(batches))

        def load(index: int) -> Batch:
            rows = self.team.share(batches[index])
            return self.feed.batch(rows, (0, number, index)) if views is None else Batch(rows)

        loaded = self._load_each(load, left)
        started = time.monotonic()
        for batch in track(loaded, title, len(left)) if views is None else loaded:
            share_done = (len(losses) + (position.batch + 0.5) / len(batches)) / stage.epochs
            for group in optimiser.param_groups:
                group["lr"] = group["full_lr"] * rate_factor(stage, share_done, losses)
            torch.manual_seed(hash((self.feed.seed, number, position.batch, self.team.rank)))
            pooled = None
            if views is not None:
                pooled = views[torch.randint(len(views), batch.rows.shape), batch.rows]
            self._learn(batch, pooled, len(batches[position.batch]), stage, optimiser)
            position.batch += 1
            position.seconds += time.monotonic() - started
            started = time.monotonic()
            if started - self._saved_at > CHECKPOINT_SECONDS:
                self._save(optimiser)

    def _learn(
        self,
        batch: Batch,
        pooled: Tensor | None,
        whole_size: int,
        stage: Stage,
        optimiser: torch.optim.Optimizer,
    ) -> None:
        """One step. `batch` is this process's share of `whole_size` photos."""
        loss, logits = self.objective.loss(batch, pooled)
        optimiser.zero_grad()
        (loss * len(batch.rows) / whole_size).backward()
        targets = self.feed.targets_of(batch.rows).to(self.device)
        tally = torch.stack(
            [cross_entropy(logits, targets, reduction="sum"), (logits.argmax(1) == targets).sum()]
        ).detach()
        learners = [each for each in self.objective.parameters() if each.grad is not None]
        self.team.add_up([tally, *(each.grad for each in learners)])
        if not tally.isfinite().all():
            raise UsageError("Training diverged. Lower the recipe's learning_rate.")
        if stage.max_gradient:
            clip_grad_norm_(self.network.trunk.parameters(), stage.max_gradient, foreach=True)
        optimiser.step()
        self.position.loss_sum += tally[0].item()
        self.position.right += int(tally[1])

    def _close_epoch(self, stage: Stage, pooled: Tensor | None) -> None:
        position, targets = self.position, self.feed.validation_targets
        # Each process has batch-norm statistics of its own, and the leader's are the ones kept.
        self.network.load_state_dict(self.team.leaders(dict(self.network.named_buffers())), False)
        is_full_pass = pooled is None
        if pooled is None:
            pooled = self._validation_features()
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
        epoch = self.team.leaders(epoch)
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

    def frozen_features(self, stage_number: int) -> tuple[Tensor, Tensor]:
        """A frozen backbone gives the same features every epoch, so they are computed once."""
        file = self.folder / f"features-{stage_number}.pt"
        features: tuple[Tensor, Tensor] | None = self._leaders_file(file)
        if features is None:
            views = [
                self._pool(partial(self.feed.view, number=view), self.feed.row_count, "Features")
                for view in range(self.recipe.stages[stage_number - 1].views)
            ]
            features = torch.stack(views), self._validation_features()
            if self.team.is_leader:
                save_atomically(features, file)
        return features

    def _validation_features(self) -> Tensor:
        return self._pool(self.feed.validation_pixels, len(self.feed.validation_targets))

    def _pool(self, pixels_of: Callable[[Rows], Tensor], count: int, title: str = "") -> Tensor:
        batches = self.team.share(self.feed.in_batches(count))
        loaded = self._load_each(pixels_of, batches)
        own = [
            self.network.describe(pixels)[0]
            for pixels in (track(loaded, title, len(batches)) if title else loaded)
        ]
        return torch.cat([pooled for share in self.team.gather(own) for pooled in share])

    def _save(self, optimiser: torch.optim.Optimizer | None) -> None:
        if self.team.is_leader:
            weights, moments = self.objective.state_dict(), optimiser and optimiser.state_dict()
            save_atomically((vars(self.position), weights, moments), self.folder / "checkpoint.pt")
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if checkpoint := self._leaders_file(self.folder / "checkpoint.pt"):
            position, weights, self._optimiser_state = checkpoint
            self.position = Position(**position)
            self.objective.load_state_dict(weights)
            epochs, batches = len(self.position.history), self.position.batch
            say(f"Resuming after {epochs} epochs and {batches} batches.")

    def _leaders_file(self, file: Path) -> Any:
        is_there = self.team.is_leader and file.exists()
        return self.team.leaders(torch.load(file, map_location="cpu") if is_there else None)
