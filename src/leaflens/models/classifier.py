"""The last layer of a model, and its memory of the training photos."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leaflens.models.backbone import Floats
from leaflens.models.memory import Memory
from leaflens.models.space import Space

_PHOTOS_AT_ONCE = 128


@dataclass(frozen=True)
class Evidence:
    """What one photo shows. `Memory.compare` explains the distances."""

    logits: Floats
    strangeness: Floats
    remoteness: float
    non_leaf_score: float = 0
    """0 for the mean training photo, and 1 for the mean drawing of no leaf."""

    def doubts(self, logit_weight: float) -> Floats:
        """For each class: high when the photo is strange, and little in it speaks for the class."""
        return self.strangeness - logit_weight * (self.logits - float(self.logits.mean()))


@dataclass(frozen=True, eq=False)
class Classifier:
    labels: tuple[str, ...]
    weights: Floats
    bias: Floats
    space: Space
    memory: Memory
    trained_on: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    """Digests of the training files, so that an evaluation can leave them out."""
    vote: float = 0
    """What a photo's likeness to the remembered photos of a class adds to that class's logit."""
    non_leaf_weights: Floats | None = None
    """They turn a point into its non-leaf score."""

    def logits(self, embeddings: Floats) -> Floats:
        """Of the last layer alone, without the vote."""
        return embeddings @ self.weights.T + self.bias

    def examine(self, embeddings: Floats) -> list[Evidence]:
        evidence: list[Evidence] = []
        for start in range(0, len(embeddings), _PHOTOS_AT_ONCE):
            chunk = embeddings[start : start + _PHOTOS_AT_ONCE]
            points = self.space.points(chunk)
            remoteness, likeness, strangeness = self.memory.compare(points, len(self.labels))
            logits = self.logits(chunk) + self.vote * likeness
            weights = self.non_leaf_weights
            scores = np.zeros(len(chunk)) if weights is None else points @ weights
            evidence += map(Evidence, logits, strangeness, remoteness.tolist(), scores.tolist())
        return evidence

    def remembered_embeddings(self) -> Floats:
        return self.space.embeddings(self.memory.points)

    @cached_property
    def class_means(self) -> Floats:
        points, targets = self.memory.points, self.memory.targets
        means = [points[targets == target].mean(0) for target in range(len(self.labels))]
        return self.space.embeddings(np.array(means))

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self.to_arrays().values())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "labels": np.array(self.labels),
            "weights": self.weights,
            "bias": self.bias,
            "trained_on": self.trained_on,
            "vote": np.array(self.vote),
            **({} if self.non_leaf_weights is None else {"non_leaf": self.non_leaf_weights}),
            **{each.name: getattr(self.space, each.name) for each in fields(Space)},
            **{each.name: getattr(self.memory, each.name) for each in fields(Memory)},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        space = Space(**{each.name: arrays[each.name] for each in fields(Space)})
        memory = Memory(**{each.name: arrays[each.name] for each in fields(Memory)})
        labels = tuple(arrays["labels"].tolist())
        layer = arrays["weights"], arrays["bias"]
        vote = float(arrays.get("vote", 0))  # Format 1 has none.
        return cls(
            labels, *layer, space, memory, arrays["trained_on"], vote, arrays.get("non_leaf")
        )
