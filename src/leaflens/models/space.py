"""The space in which a model compares photos.

Embeddings are standardised, and the directions in which photos of one class differ most (light,
background, pose) are shrunk, so that distance is about the leaf.
"""

from dataclasses import dataclass

from leaflens.models.backbone import Floats


@dataclass(frozen=True, eq=False)
class Space:
    centre: Floats
    spread: Floats
    directions: Floats
    """Orthonormal rows."""
    shrinkage: Floats

    def points(self, embeddings: Floats) -> Floats:
        return self._stretch((embeddings - self.centre) / self.spread, self.shrinkage)

    def embeddings(self, points: Floats) -> Floats:
        return self._stretch(points, 1 / self.shrinkage) * self.spread + self.centre

    def layer_for_embeddings(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Turn a linear layer on points into the same layer on embeddings."""
        weights = self._stretch(weights, self.shrinkage) / self.spread
        return weights, bias - weights @ self.centre

    def _stretch(self, rows: Floats, factors: Floats) -> Floats:
        return rows + (rows @ self.directions.T * (factors - 1)) @ self.directions
