"""The part of a trained network that goes into a model folder's graph."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, normalize

from leaflens.training.finetuning.network import Network


class Embedder(nn.Module):
    """The network without its last layer, and with the pooled output of each tapped layer.

    Middle layers keep textures and shapes that fine-tuning teaches the last ones to ignore.
    """

    def __init__(self, network: Network, taps: list[str], normalise: bool = False) -> None:
        super().__init__()
        self.network, self.taps, self.normalise = network, taps, normalise
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        with network.tapping(self.taps) as tapped:
            pooled, cells = network.features(pixels.float())
        # For the heat map, each cell stands in for the class token and for the mean.
        cells = network.neck(cells.repeat(1, 1, pooled.shape[1] // cells.shape[2]))
        # A few tokens are huge, and would drown the mean of a transformer's layer.
        even = [layer_norm(each, each.shape[-1:]) if each.ndim == 3 else each for each in tapped]
        middle = [network.pool(each)[0] for each in even]
        embedding = torch.cat([*middle, network.neck(pooled)], 1)
        if self.normalise:
            # A CNN answers weakly to what it does not know, which would put that near everything.
            embedding = normalize(embedding.sign() * embedding.abs().sqrt())
        return embedding, cells
