"""CutMix (Yun et al. 2019): a window of each photo shows the photo before it in the batch."""

import torch
from torch import Tensor


def random_window(size: int) -> Tensor:
    """A size × size mask of a square that lies inside it and covers up to half of it."""
    side = round(size * (torch.rand(()).item() / 2) ** 0.5)
    top, left = torch.randint(size - side + 1, (2,)).tolist()
    window = torch.zeros(size, size)
    window[top : top + side, left : left + side] = 1
    return window


def mix(pixels: Tensor, targets: Tensor, window: Tensor) -> tuple[Tensor, Tensor]:
    """Each photo's label counts by the area that it shows."""
    mask = window[..., None].repeat(1, 1, 3).byte()
    mixed = pixels * (1 - mask) + pixels.roll(1, 0) * mask
    return mixed, targets.lerp(targets.roll(1, 0), window.mean().item())
