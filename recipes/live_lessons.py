"""Teaching in which the teacher sees every picture that the student sees (Beyer et al. 2022).

A recipe's own teacher looks at each photo once, which suits a CPU. This takes far more work, and
in return no picture comes twice, so a student can learn for long without learning by heart.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy, interpolate

from leaflens.models.backbone import Floats
from leaflens.parallel import map_ahead
from leaflens.training.finetuning.device import best_device, fast_precision
from leaflens.training.finetuning.embedder import Embedder
from leaflens.training.finetuning.feed import Batch, Feed
from leaflens.training.finetuning.imitation import solve_layer
from leaflens.training.finetuning.network import Network
from leaflens.training.finetuning.objective import Objective
from leaflens.training.recipe import Recipe

_SOFTENING = 2
_SAMPLE = 2048
_TEACHER_SIZE = 224
_BLENDED_SHARE = _PATCHED_SHARE = 0.3


@dataclass(frozen=True)
class Tutor:
    """A fine-tuned transformer, and a last layer for its embedding."""

    embedder: Embedder
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        network = self.embedder.to(best_device()).network
        network.fuse_attention(True)
        # Quicker than autocast, which widens the tokens again for every normalisation.
        network.trunk.bfloat16().patch_embed.register_forward_pre_hook(
            lambda _layer, inputs: inputs[0].bfloat16()
        )

    @torch.no_grad()
    def look(self, pixels: Tensor, cell_count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits, the embedding and that many cells."""
        pixels = _resized(pixels.flatten(1, 2), _TEACHER_SIZE**2).unflatten(1, (_TEACHER_SIZE, -1))
        embedding, cells = self.embedder(pixels)
        embedding = embedding.float()
        weights, bias = (embedding.new_tensor(each) for each in (self.weights, self.bias))
        # An embedder repeats each cell, once for the class token and once for the mean.
        cells = _resized(cells.chunk(2, 2)[0].float(), cell_count)
        return embedding @ weights.T + bias, embedding, cells


class LiveObjective(Objective):
    """Match the tutor's answers, and guess its embedding and cells. Labels play no part."""

    def __init__(self, network: Network, recipe: Recipe, targets: Floats, tutor: Tutor) -> None:
        super().__init__(network, recipe, targets, None)
        assert recipe.teacher
        self.tutor, self.teacher = tutor, recipe.teacher
        blank = torch.zeros(1, recipe.size, recipe.size, 3)
        pooled, cells = network.describe(blank)
        self.cell_count = cells.shape[1]
        _, embedding, their_cells = tutor.look(blank.to(best_device()), self.cell_count)
        self.guess_embedding = _Guess(pooled.shape[1], embedding.shape[1])
        self.guess_cells = _Guess(cells.shape[2], their_cells.shape[2])

    @torch.no_grad()
    def prepare(self, feed: Feed) -> None:
        """Solve for the best guesses first; random ones would send noise into the backbone."""
        rows, samples = np.concatenate(feed.epoch(0))[:_SAMPLE], []
        for pixels in map_ahead(lambda part: feed.view(rows[part], 0), feed.in_batches(len(rows))):
            pooled, cells = self.network.describe(pixels)
            logits, embedding, theirs = self.tutor.look(pixels.to(best_device()), self.cell_count)
            some = torch.randperm(self.cell_count)[:16]
            samples.append((pooled, cells[:, some], logits, embedding, theirs[:, some]))
        pooled, cells, logits, embedding, theirs = (
            torch.cat(each).flatten(0, -2).cpu() for each in zip(*samples, strict=True)
        )
        solve_layer(self.network.classifier, pooled, logits, penalty=0.5)
        self.guess_embedding.solve(pooled, embedding, penalty=0.5)
        self.guess_cells.solve(cells, theirs, penalty=1e-3)

    def loss(self, batch: Batch, frozen_features: Tensor | None) -> tuple[Tensor, Tensor]:
        assert batch.pixels is not None
        device = self.network.mean.device
        pixels = _mixed(batch.pixels.to(device).float())
        wanted, embedding, their_cells = self.tutor.look(pixels, self.cell_count)
        with fast_precision(device):
            pooled, cells = self.network.features(pixels)
            cell_gap = self.guess_cells.gap(cells, their_cells)
        logits = self.network.classify(pooled.float())
        loss = _SOFTENING**2 * cross_entropy(logits / _SOFTENING, (wanted / _SOFTENING).softmax(1))
        loss += self.teacher.embedding_weight * self.guess_embedding.gap(pooled.float(), embedding)
        return loss + self.teacher.cell_weight * cell_gap, logits


class _Guess(nn.Linear):
    """Guesses the tutor's features, standardised, from the student's."""

    def __init__(self, own_width: int, their_width: int) -> None:
        super().__init__(own_width, their_width)
        self.register_buffer("centre", torch.zeros(their_width))
        self.register_buffer("spread", torch.ones(their_width))

    def solve(self, own: Tensor, theirs: Tensor, penalty: float) -> None:
        centre, spread = theirs.mean(0), theirs.std(0) + 1e-6
        self.centre.copy_(centre)
        self.spread.copy_(spread)
        solve_layer(self, own, (theirs - centre) / spread, penalty)

    def gap(self, own: Tensor, theirs: Tensor) -> Tensor:
        return 1 - cosine_similarity(self(own), (theirs - self.centre) / self.spread, -1).mean()


def _mixed(pixels: Tensor) -> Tensor:
    """Blend some pictures with another, and give some a rectangle from another."""
    count, side = pixels.shape[:2]
    kind, blend = torch.rand(2, count, 1, 1, device=pixels.device)
    middle, reach = torch.rand(2, 2, count, 1, device=pixels.device)
    rows, columns = (torch.linspace(0, 1, side, device=pixels.device) - middle).abs() < reach * 0.6
    patch = rows[:, :, None] & columns[:, None] & (kind > 1 - _PATCHED_SHARE)
    share = torch.where(kind < _BLENDED_SHARE, blend / 2, patch)
    return pixels.lerp(pixels[torch.randperm(count, device=pixels.device)], share[..., None])


def _resized(cells: Tensor, count: int) -> Tensor:
    """A square grid, as batch × cells × channels, with another number of cells."""
    side, new_side = round(cells.shape[1] ** 0.5), round(count**0.5)
    if side == new_side:
        return cells
    grid = cells.unflatten(1, (side, side)).permute(0, 3, 1, 2)
    grid = interpolate(grid, new_side, mode="area" if new_side < side else "bicubic")
    return grid.permute(0, 2, 3, 1).flatten(1, 2)
