"""MNSMC (Chen, Li and Jin 2012), and a form of it that divides where the paper subtracts."""

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.projections.directions import difference_directions, ratio_directions, whitener
from nearspan.projections.projection import Examples, Projection
from nearspan.projections.scatters import Scatters, subspace_scatters

# A subject's only sample teaches whitening too: nothing rebuilds any part of it. Such samples weigh as their share of
# the gallery to this power, so that they give way as soon as others show real variation.
ALONE_POWER = 5


class NearestSubspaceMargin(Projection, name="mnsmc"):
    uses_neighbors = True

    def directions(self, examples: Examples) -> Floats:
        return difference_directions(self._scatters(examples))

    def _scatters(self, examples: Examples) -> Scatters:
        neighbors = self.recipe.neighbors or 0
        return subspace_scatters(examples.x, examples.labels, neighbors, examples.span_ridge, examples.origins)


class NearestSubspaceRatio(NearestSubspaceMargin, name="mnsmc_ratio"):
    whitens = needs_centring = True

    def directions(self, examples: Examples, least_regulariser: float = 0.0) -> Floats:
        scatters, drifts = self._scatters(examples), examples.drifts
        if drifts is not None:
            scatters = Scatters(scatters.between, scatters.within + drifts.T @ drifts / len(drifts))
        regulariser = max(self.recipe.regulariser or 1.0, least_regulariser)
        return (ratio_directions if self.recipe.neighbors else whitener)(scatters, regulariser)

    def _learn(self, examples: Examples, dims: int) -> Floats:
        if not self.takes_whole(examples.x.shape[1]):
            return super()._learn(examples, dims)
        # Whitening needs no PCA, and so keeps the directions that only later subjects will use.
        origins = examples.origins
        _, subject, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
        alone = counts[subject] == (1 if origins is None else len(origins) // len(np.unique(origins)))
        if examples.drifts is None and alone.any():
            examples = examples._replace(drifts=examples.x[alone] * float(alone.mean()) ** (ALONE_POWER / 2))
        return self.directions(examples, examples.least_regulariser)
