"""The second stage: a linear map that is learned from a gallery. Columns come strongest first, so fewer are a slice."""

from typing import ClassVar, NamedTuple

import numpy as np

from nearspan.core.arrays import Floats, Ints
from nearspan.core.recipe import FEWEST_SUBJECTS_TO_LEARN, Preset, Recipe
from nearspan.core.stages import Stage
from nearspan.projections.directions import principal_directions


class Examples(NamedTuple):
    """One block of the samples that a projection learns from."""

    x: Floats  # (rows, length)
    labels: Ints
    origins: Ints | None = None  # rows that share one are copies of one sample
    drifts: Floats | None = None  # (any, length): further changes that say nothing about the subject
    span_ridge: float = 0.0  # the λ with which the classifier rebuilds a probe from one subject
    least_regulariser: float = 0.0

    def reduced(self, basis: Floats) -> "Examples":
        return self._replace(x=self.x @ basis, drifts=None if self.drifts is None else self.drifts @ basis)


class Projection(Stage):
    """PCA, and then `directions`, which is all that a new projection needs."""

    field = "projection"
    projects: ClassVar[bool] = True
    is_supervised: ClassVar[bool] = True  # whether it needs subjects with two or more samples
    uses_neighbors: ClassVar[bool] = False
    whitens: ClassVar[bool] = False  # whether it divides by what varies within a subject, with a regulariser
    needs_centring: ClassVar[bool] = False

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @classmethod
    def has_enough(cls, counts: Ints, fewest_samples: int = Preset.fewest_samples) -> bool:
        """Whether what it learns from subjects of so many samples would also serve those enrolled later."""
        teachers = counts[counts > 1] if cls.is_supervised else counts
        return len(teachers) >= FEWEST_SUBJECTS_TO_LEARN and int(teachers.sum()) >= fewest_samples

    @classmethod
    def fitted_dims(cls, pca_dims: int, dims: int, subjects: int, samples: int) -> tuple[int, int]:
        """`pca_dims` and `dims`, lowered to what the method can make of such a gallery."""
        return pca_dims, dims

    def takes_whole(self, length: int) -> bool:
        """Whether it only whitens blocks of this length, with no PCA."""
        return self.whitens and (self.recipe.pca_dims or 0) >= length

    def directions(self, examples: Examples) -> Floats:
        """(length, any): the directions to keep of examples that PCA has reduced, the best first."""
        raise NotImplementedError

    def learn(self, examples: Examples) -> Floats:
        """(length, recipe.dims). Columns that the examples cannot fill are zero."""
        dims = self.recipe.dims or examples.x.shape[1]
        directions = self._learn(examples, dims)
        weights = np.zeros((examples.x.shape[1], dims), np.float32)
        weights[:, : directions.shape[1]] = directions[:, :dims]
        return weights

    def _learn(self, examples: Examples, dims: int) -> Floats:
        x, subjects = examples.x, len(np.unique(examples.labels))
        pca_dims = self.fitted_dims(self.recipe.pca_dims or dims, dims, subjects, len(x))[0]
        basis = principal_directions(x, pca_dims, exact=False)
        return basis @ self.directions(examples.reduced(basis)).astype(x.dtype) if basis.size else basis


class NoProjection(Projection, name="none"):
    projects = is_supervised = False
