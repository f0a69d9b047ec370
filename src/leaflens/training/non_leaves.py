"""A second way to tell a non-leaf, for networks that place it near the leaves.

Fine-tuning teaches a convolutional network to ignore all but its classes. What is left of the
difference lies in a few directions, and is lost in a distance over hundreds.
"""

import numpy as np

from leaflens.models.backbone import Floats

# In leaves' variances. With less, the score fits the drawings and misses more real pictures.
_RIDGE = 5


def fit_non_leaf_score(leaves: Floats, non_leaves: Floats) -> Floats:
    """Fisher's discriminant, for points that are centred on the leaves' mean."""
    gap = non_leaves.mean(0)
    scatter = sum(each.T @ each / len(each) for each in (leaves, non_leaves - gap))
    ridge = _RIDGE * leaves.var(0).mean() + 1e-6
    weights: Floats = np.linalg.solve(scatter + ridge * np.eye(len(gap), dtype=np.float32), gap)
    weights /= gap @ weights + 1e-9
    return weights
