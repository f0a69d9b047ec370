"""How far a network's features are from its teacher's."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, cosine_similarity, grid_sample

from leaflens.training.finetuning.device import fast_precision
from leaflens.training.finetuning.feed import Batch, Feed, Rows
from leaflens.training.finetuning.lessons import Lessons
from leaflens.training.finetuning.network import Network
from leaflens.training.recipe import Teacher

_SAMPLE = 640
_CELLS_A_PHOTO = 64


class Imitation(nn.Module):
    """Linear layers must guess the teacher's cells and embedding from the network's own."""

    cell_mean: Tensor

    def __init__(self, teacher: Teacher, lessons: Lessons, network: Network, size: int) -> None:
        super().__init__()
        self.teacher, self.lessons = teacher, lessons
        pooled, cells = network.describe(torch.zeros(1, size, size, 3))
        self.side = math.isqrt(cells.shape[1])
        embeddings = torch.from_numpy(lessons.embeddings)
        self.embeddings = (embeddings - embeddings.mean(0)) / (embeddings.std(0) + 1e-6)
        self.guess_embedding = nn.Linear(pooled.shape[1], embeddings.shape[1])
        self.guess_cells = nn.Linear(cells.shape[2], lessons.cells.shape[2])
        self.register_buffer("cell_mean", torch.zeros(lessons.cells.shape[2]))

    @torch.no_grad()
    def prepare(self, network: Network, feed: Feed) -> None:
        """Solve for the best guesses first; random ones would send noise into the backbone."""
        sample = np.random.default_rng(feed.seed).permutation(len(self.embeddings))[:_SAMPLE]
        every = max(self.side**2 // _CELLS_A_PHOTO, 1)
        pooled, own_cells, their_cells = [], [], []
        for number, part in enumerate(feed.in_batches(len(sample))):
            batch = feed.batch(self.lessons.photos[sample[part]], None)
            assert batch.pixels is not None and batch.origins is not None
            features, cells = network.describe(batch.pixels)
            chosen = slice(number % every, None, every)
            pooled.append(features)
            own_cells.append(cells[:, chosen].flatten(0, 1))
            theirs = self._cells_at(sample[part], batch.origins(self.side)[:, chosen])
            their_cells.append(theirs.flatten(0, 1))
        wanted = torch.cat(their_cells)
        self.cell_mean.copy_(wanted.mean(0))
        solve_layer(self.guess_cells, torch.cat(own_cells), wanted - wanted.mean(0), penalty=1e-3)
        solve_layer(self.guess_embedding, torch.cat(pooled), self.embeddings[sample], penalty=0.5)

    def loss(
        self, batch: Batch, photos: Rows, pooled: Tensor, cells: Tensor, kept: Tensor | None
    ) -> Tensor:
        """A mean over the whole batch, in which photos that the teacher has not seen count 0."""
        assert batch.origins is not None
        rows = np.flatnonzero(np.isin(photos, self.lessons.photos))
        lessons, device = np.searchsorted(self.lessons.photos, photos[rows]), pooled.device
        origins = batch.origins(self.side).to(device)[rows]
        if kept is not None:
            origins = origins.take_along_dim(kept[rows, :, None], 1)
        with fast_precision(device):
            guessed_cells = self.guess_cells(cells[rows])
        cell_gaps = _gaps(guessed_cells, self._cells_at(lessons, origins) - self.cell_mean)
        embedding_gaps = _gaps(self.guess_embedding(pooled[rows]), self.embeddings[lessons])
        total = self.teacher.cell_weight * cell_gaps.mean(1).sum()
        return (total + self.teacher.embedding_weight * embedding_gaps.sum()) / len(photos)

    def _cells_at(self, lessons: Rows, origins: Tensor) -> Tensor:
        """The teacher's view of the places that the network's cells show."""
        cells = torch.from_numpy(self.lessons.cells[lessons]).to(origins.device).float()
        side = math.isqrt(cells.shape[1])
        grid = cells.unflatten(1, (side, side)).permute(0, 3, 1, 2)
        if side > self.side:
            grid = adaptive_avg_pool2d(grid, self.side)
        found = grid_sample(grid, origins[:, None], padding_mode="border", align_corners=False)
        return found[:, :, 0].transpose(1, 2)


def _gaps(guessed: Tensor, wanted: Tensor) -> Tensor:
    return 1 - cosine_similarity(guessed.float(), wanted.to(guessed.device), -1)


def solve_layer(layer: nn.Linear, inputs: Tensor, wanted: Tensor, penalty: float) -> None:
    """Ridge regression, with the penalty as a share of a feature's usual variance."""
    centred = inputs - inputs.mean(0)
    products = centred.T @ centred
    ridge = (penalty * products.diagonal().mean() + 1e-6) * torch.eye(len(products))
    weights = torch.linalg.solve(products + ridge, centred.T @ wanted)
    layer.weight.copy_(weights.T)
    layer.bias.copy_(wanted.mean(0) - inputs.mean(0) @ weights)
