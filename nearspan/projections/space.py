"""The space in which samples and probes meet: what a model has learned, apart from its samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearspan.arrays import Floats, Ints, unit
from nearspan.features.descriptor import Descriptor
from nearspan.projections.directions import learn_projection
from nearspan.recipes import Recipe

# Standardised vectors get one more value, of so many times their usual length. Seen from that far off, the angle
# between two of them follows their Euclidean distance.
LIFT = 2.0
FARTHEST = 1e6  # standard deviations


@dataclass(frozen=True)
class Space:
    """For each block: standardise, scale to unit length, subtract `mean`, multiply by `weights`, and scale again."""

    mean: Floats | None = None  # (blocks, length)
    weights: Floats | None = None  # (blocks, length, dims)
    standards: Floats | None = None  # (2, blocks, length): each value's mean and standard deviation

    @classmethod
    def learn(cls, recipe: Recipe, features: Floats, labels: Ints, descriptor: Descriptor | None = None) -> Self:
        """Fit the recipe's projection to features (n, copies, blocks, length)."""
        if recipe.standardize:
            values = features[:, 0].astype(np.float64)
            deviations = values.std(0)
            return cls(standards=np.stack([values.mean(0), np.where(deviations > 0, deviations, 1)]))
        if not recipe.centre and recipe.projection == "none":
            return cls()
        n, copies, blocks, length = features.shape
        x = unit(features.reshape(n * copies, blocks, length))
        mean = x.mean(0) if recipe.centre else None
        if recipe.projection == "none":
            return cls(mean)
        drifts = descriptor.drifts(x) if descriptor and recipe.projection == "mnsmc_ratio" else None
        if mean is not None:
            x -= mean
        origins = np.repeat(np.arange(n), copies)
        weights = [
            learn_projection(recipe, x[:, b], labels[origins], origins, None if drifts is None else drifts[:, b])
            for b in range(blocks)
        ]
        return cls(mean, np.stack(weights))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.mean, self.weights, self.standards) if part is not None)

    def project(self, features: Floats) -> Floats:
        """(..., blocks, length) → (..., blocks, dims)."""
        if self.standards is not None:
            standard = ((features - self.standards[0]) / self.standards[1]).clip(-FARTHEST, FARTHEST)
            lift = np.full((*features.shape[:-1], 1), LIFT * features.shape[-1] ** 0.5)
            features = np.concatenate([standard, lift], -1, dtype=np.float32)
        x = unit(features)
        if self.mean is None and self.weights is None:
            return x
        if self.mean is not None:
            x -= self.mean
        if self.weights is not None:
            rows = x.reshape(-1, *x.shape[-2:]).swapaxes(0, 1)
            x = (rows @ self.weights).swapaxes(0, 1).reshape(*x.shape[:-1], -1)
        return unit(x)

    def truncated(self, dims: int) -> Self:
        """The same space with only its leading dimensions."""
        return self if self.weights is None else replace(self, weights=self.weights[..., :dims])
