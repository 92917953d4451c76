"""The projections that MNSMC is compared with: PCA, LDA and MMC."""

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.projections.directions import difference_directions, principal_directions, ratio_directions
from nearspan.projections.projection import Examples, Projection
from nearspan.projections.scatters import class_scatters

LDA_REGULARISER = 1e-3  # of the within-subject scatter's mean eigenvalue: enough to make it invertible


class PrincipalComponents(Projection, name="pca"):
    is_supervised = False

    def _learn(self, examples: Examples, dims: int) -> Floats:
        return principal_directions(examples.x, self.recipe.pca_dims or dims)


class LinearDiscriminant(Projection, name="lda"):
    @classmethod
    def fitted_dims(cls, pca_dims: int, dims: int, subjects: int, samples: int) -> tuple[int, int]:
        # Past the rank of the within-subject scatter, LDA finds directions in which every subject is a point.
        dims = min(dims, max(subjects - 1, 1))
        return min(pca_dims, max(samples - subjects, dims)), dims

    def directions(self, examples: Examples) -> Floats:
        most = max(len(np.unique(examples.labels)) - 1, 1)
        return ratio_directions(class_scatters(examples.x, examples.labels), LDA_REGULARISER)[:, :most]


class MaximumMargin(Projection, name="mmc"):
    def directions(self, examples: Examples) -> Floats:
        return difference_directions(class_scatters(examples.x, examples.labels))
