"""A stage's optimiser, and how its rate changes."""

import math
from typing import Any

import torch

from leaflens.training.recipe import Stage

_WARM_UP_SHARE = 0.06
_PLATEAU_EPOCHS = 2


def create_optimiser(stage: Stage, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    if stage.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=0.9)
    return (torch.optim.AdamW if stage.optimiser == "adamw" else torch.optim.Adam)(
        groups, fused=True
    )


def rate_factor(stage: Stage, share_done: float, validation_losses: list[float]) -> float:
    """What the full learning rates are multiplied by at this point of the stage."""
    if stage.schedule == "cosine":
        return min(share_done / _WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * share_done)) / 2
    factor, lowest, waited = 1.0, math.inf, 0
    for loss in validation_losses if stage.schedule == "plateau" else []:
        lowest, waited = (loss, 0) if loss < lowest else (lowest, waited + 1)
        if waited == _PLATEAU_EPOCHS:
            factor, waited = factor / 10, 0
    return factor
