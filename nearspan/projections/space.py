"""The space in which samples and probes meet: what a model has learned, apart from its samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearspan.core.arrays import Floats, unit
from nearspan.networks.products import product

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
    ignored: Floats | None = None  # ([blocks,] any, length): orthonormal directions that are taken out first

    @classmethod
    def standardising(cls, features: Floats) -> Self:
        """A space that measures each value of features (n, blocks, length) in its own standard deviations."""
        values = features.astype(np.float64)
        deviations = values.std(0)
        return cls(standards=np.stack([values.mean(0), np.where(deviations > 0, deviations, 1)]))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.mean, self.weights, self.standards, self.ignored) if part is not None)

    def project(self, features: Floats) -> Floats:
        """(..., blocks, length) → (..., blocks, dims)."""
        if self.standards is not None:
            standard = ((features - self.standards[0]) / self.standards[1]).clip(-FARTHEST, FARTHEST)
            lift = np.full((*features.shape[:-1], 1), LIFT * features.shape[-1] ** 0.5)
            features = np.concatenate([standard, lift], -1, dtype=np.float32)
        if self.ignored is not None:
            rows = features.reshape(-1, *features.shape[-2:]).swapaxes(0, 1)
            features = features - (rows @ self.ignored.mT @ self.ignored).swapaxes(0, 1).reshape(features.shape)
        x = unit(features)
        if self.mean is None and self.weights is None:
            return x
        if self.mean is not None:
            x -= self.mean
        if self.weights is not None:
            rows = x.reshape(-1, *x.shape[-2:]).swapaxes(0, 1)
            x = product(rows, self.weights).swapaxes(0, 1).reshape(*x.shape[:-1], -1)
        return unit(x)

    def truncated(self, dims: int) -> Self:
        """The same space with only its leading dimensions."""
        return self if self.weights is None else replace(self, weights=self.weights[..., :dims])
