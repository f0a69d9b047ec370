"""Fit a linear classifier to embeddings, afresh or on top of an old one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, xlogy
from threadpoolctl import threadpool_limits

from leaflens.models.backbone import Floats
from leaflens.models.classifier import Classifier
from leaflens.models.decision import softmax
from leaflens.training.non_leaves import fit_non_leaf_score
from leaflens.training.recipe import MEMORY_MB
from leaflens.training.remembering import learn_space, remember

_PENALTY = 0.1
_CHANGE_PENALTY = 0.05
_NEW_CLASS_PENALTY = 0.005
_BLEND_WEIGHT = 8
# Neighbours mend about one field answer in a hundred; any value from 5 to 10 did as well.
_VOTE = 7


def fit_classifier(
    labels: Sequence[str],
    embeddings: Floats,
    targets: NDArray[np.intp],
    photo_weights: Floats,
    soft_targets: Floats | None = None,
    memory_mb: float = MEMORY_MB,
    views: Floats | None = None,
    non_leaves: Floats | None = None,
) -> Classifier:
    """A photo shares its weight with its `views`, which teach the layer and are not remembered."""
    space = learn_space(embeddings, targets)
    points = space.points(embeddings)
    wanted = np.eye(len(labels))[targets] if soft_targets is None else soft_targets
    versions = [points, *([] if views is None else map(space.points, views.swapaxes(0, 1)))]
    wanted = np.tile(wanted * photo_weights[:, None] / len(versions), (len(versions), 1))
    layer = _solve(np.vstack(versions), wanted, np.zeros_like(wanted), _PENALTY)
    weights, bias = space.layer_for_embeddings(*layer)
    memory = remember(points, targets, memory_mb)
    score = None if non_leaves is None else fit_non_leaf_score(points, space.points(non_leaves))
    return Classifier(
        tuple(labels), weights, bias, space, memory, vote=_VOTE, non_leaf_weights=score
    )


def extend_classifier(
    old: Classifier, labels: Sequence[str], embeddings: Floats, targets: NDArray[np.intp]
) -> Classifier:
    """Learn the least change that fits the new photos and keeps the old answers on the memory."""
    place = np.array([labels.index(label) for label in old.labels])
    weights = np.zeros((len(labels), embeddings.shape[1]), np.float32)
    bias = np.zeros(len(labels), np.float32)
    weights[place], bias[place] = old.weights - old.weights.mean(0), old.bias - old.bias.mean()
    kept = old.remembered_embeddings()
    # Training photos lie far from the borders between classes; blends of two hold those in place.
    blends = (kept + np.random.default_rng(0).permutation(kept)) / 2
    rehearsed = np.concatenate([kept, blends])
    rows = np.concatenate([embeddings, rehearsed])
    wanted = np.zeros((len(rows), len(labels)), np.float32)
    wanted[np.arange(len(targets)), targets] = 1
    wanted[len(targets) :, place] = softmax(old.logits(rehearsed))
    wanted[-len(blends) :] *= _BLEND_WEIGHT
    offsets = rows @ weights.T + bias
    # A blend is no real leaf, so it must not count against a new class.
    offsets[-len(blends) :, np.setdiff1d(np.arange(len(labels)), place)] = -1e3
    points = old.space.points(rows)
    penalties = np.full(len(labels), _NEW_CLASS_PENALTY)
    penalties[place] = _CHANGE_PENALTY
    layer = _solve(points, wanted, offsets, penalties)
    more_weights, more_bias = old.space.layer_for_embeddings(*layer)
    memory = remember(points[: -len(blends)], np.concatenate([targets, place[old.memory.targets]]))
    return replace(
        old,
        labels=tuple(labels),
        weights=weights + more_weights,
        bias=bias + more_bias,
        memory=memory,
    )


def _solve(
    points: Floats, wanted: Floats, offsets: Floats, penalty: float | Floats
) -> tuple[Floats, Floats]:
    """Logistic regression with soft targets and fixed offsets, which scikit-learn's lacks."""
    scale = np.sqrt(np.vecdot(points, points).mean()) + 1e-9
    inputs = np.hstack([points / scale, np.ones((len(points), 1))], dtype=np.float32)
    # One array of 64 bits would turn the large products to 64 bits, at five times the cost.
    wanted, offsets, penalties = (np.asarray(a, np.float32) for a in (wanted, offsets, penalty))
    counts = wanted.sum(1, keepdims=True)
    # Left in, this constant would make the solver's relative tolerance stop it early.
    entropy = -xlogy(wanted, wanted / counts).sum(dtype=np.float64)
    # Soft targets hold an old class far more stiffly than a new one. The solver needs a fifth of
    # the steps when each weight is measured in units of its own curvature.
    units = ((inputs**2).T @ (wanted * (1 - wanted / counts)) + penalties) ** -0.5

    def matrix_of(flat: Floats) -> Floats:
        return np.asarray(flat.reshape(units.shape) * units, np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        matrix = matrix_of(flat)
        logs = log_softmax(inputs @ matrix + offsets, axis=1)
        value = (penalties * matrix**2 / 2).sum(dtype=float) - (wanted * logs).sum(dtype=float)
        gradient = inputs.T @ (counts * np.exp(logs) - wanted) + penalties * matrix
        return value - entropy, (gradient * units).ravel().astype(np.float64)

    # SciPy and NumPy each bring a BLAS, and their idle threads would spin against each other.
    with threadpool_limits(1):
        start = np.zeros(units.size)
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    matrix = matrix_of(found)
    return matrix[:-1].T / scale, matrix[-1]
