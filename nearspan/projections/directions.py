"""Linear maps that are learned from a gallery. Columns come strongest first, so fewer dimensions are a slice."""

from dataclasses import replace

import numpy as np

from nearspan.arrays import Floats, Ints
from nearspan.projections.scatters import Scatters, class_scatters, subspace_scatters
from nearspan.recipes import NEIGHBORLY, Recipe

RANK_TOLERANCE = 1e-6  # of a float32 Gram matrix's eigenvalues
# With so many times more samples than dimensions, so many steps of iteration are quicker than a full decomposition,
# and move rank-1 on knuckles by under 0.3 points.
FEW_OF_MANY, POWER_STEPS = 4, 2
LDA_REGULARISER = 1e-3  # of the within-subject scatter's mean eigenvalue: enough to make it invertible
# A gallery of near-copies has almost no within-subject scatter, so the share is never of less than this much of the
# between-subject one.
LEAST_WITHIN = 0.05
# A subject's only sample teaches whitening too: nothing rebuilds any part of it. Such samples weigh as their share of
# the gallery to this power, so that they give way as soon as others show real variation.
ALONE_POWER = 5


def principal_directions(x: Floats, dims: int, exact: bool = True) -> Floats:
    """(length, at most dims): the leading right singular vectors of the rows as given. Centre them first, or not.

    Unless `exact`, the weakest of them may be mixed with those that come next, for a fraction of the time.
    """
    wide = len(x) < x.shape[1]
    gram = x @ x.T if wide else x.T @ x
    energy, vectors = np.linalg.eigh(gram) if exact or len(gram) < FEW_OF_MANY * dims else _leading(gram, dims)
    keep = np.flatnonzero(energy > RANK_TOLERANCE * energy[-1])[::-1][:dims]
    return x.T @ (vectors[:, keep] / np.sqrt(energy[keep])) if wide else vectors[:, keep]


def _leading(gram: Floats, dims: int) -> tuple[Floats, Floats]:
    """Subspace iteration (Halko et al. 2011): about the largest eigenvalues, ascending, and their vectors."""
    basis = np.random.default_rng(0).standard_normal((len(gram), dims + dims // 2))
    exact = gram.astype(np.float64)
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(exact @ basis)[0]
    energy, vectors = np.linalg.eigh(basis.T @ exact @ basis)
    return energy.astype(gram.dtype), (basis @ vectors).astype(gram.dtype)


def difference_directions(scatters: Scatters) -> Floats:
    """The eigenvectors of between − within: MMC on Fisher's scatters, MNSMC (eq. 19) on the subspace ones."""
    return np.linalg.eigh(scatters.between - scatters.within)[1][:, ::-1]


def ratio_directions(scatters: Scatters, regulariser: float) -> Floats:
    """The generalised eigenvectors of between against within + floor · I. They whiten what varies within a subject."""
    whitener = _whitener(scatters, regulariser)
    return whitener @ np.linalg.eigh(whitener.T @ scatters.between @ whitener)[1][:, ::-1]


def _whitener(scatters: Scatters, regulariser: float) -> Floats:
    within = scatters.within.astype(np.float64)
    floor = regulariser * max(np.trace(within), LEAST_WITHIN * np.trace(scatters.between), 1e-9) / len(within)
    return np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(within)))).T


def learn_projection(
    recipe: Recipe, x: Floats, labels: Ints, origins: Ints | None = None, drifts: Floats | None = None
) -> Floats:
    """(length, recipe.dims): PCA, then the recipe's projection. Columns that the samples cannot fill are zero.

    Rows that share one of `origins` are copies of one sample. `drifts` (any, length) are further changes that say
    nothing about the subject.
    """
    dims = recipe.dims or x.shape[1]
    if recipe.whitens(x.shape[1]):
        # Whitening needs no PCA, and so keeps the directions that only later subjects will use.
        directions = _whitening(recipe, x, labels, origins, drifts)
    else:
        # Past the rank of the within-subject scatter, LDA finds directions in which every subject is a point.
        most = max(len(x) - len(np.unique(labels)), dims) if recipe.projection == "lda" else x.shape[1]
        directions = principal_directions(x, min(recipe.pca_dims or dims, most), exact=recipe.projection == "pca")
        if recipe.projection != "pca" and directions.size:
            reduced = None if drifts is None else drifts @ directions
            directions = directions @ _discriminants(recipe, x @ directions, labels, origins, reduced).astype(x.dtype)
    weights = np.zeros((x.shape[1], dims), np.float32)
    weights[:, : directions.shape[1]] = directions[:, :dims]
    return weights


def _whitening(recipe: Recipe, x: Floats, labels: Ints, origins: Ints | None, drifts: Floats | None) -> Floats:
    # Few samples would have their own directions whitened away, and those enrolled later would attract everyone: on
    # ten ORL subjects, strangers fitted a newcomer four standard deviations better than the rest.
    if recipe.representation == "texture":
        recipe = replace(recipe, regulariser=max(recipe.regulariser or 1.0, x.shape[1] / len(x)))
    _, subject, counts = np.unique(labels, return_inverse=True, return_counts=True)
    alone = counts[subject] == (1 if origins is None else len(origins) // len(np.unique(origins)))
    if drifts is None and alone.any():
        drifts = x[alone] * float(alone.mean()) ** (ALONE_POWER / 2)
    return _discriminants(recipe, x, labels, origins, drifts)


def _discriminants(recipe: Recipe, x: Floats, labels: Ints, origins: Ints | None, drifts: Floats | None) -> Floats:
    if recipe.projection in NEIGHBORLY:
        ridge = 0.0 if recipe.classifier == "crc" else recipe.ridge or 0.0
        scatters = subspace_scatters(x, labels, recipe.neighbors or 0, ridge, origins)
    else:
        scatters = class_scatters(x, labels)
    if drifts is not None:
        scatters = Scatters(scatters.between, scatters.within + drifts.T @ drifts / len(drifts))
    if recipe.projection in ("mmc", "mnsmc"):
        return difference_directions(scatters)
    if recipe.projection == "lda":
        return ratio_directions(scatters, LDA_REGULARISER)[:, : max(len(np.unique(labels)) - 1, 1)]
    if not recipe.neighbors:
        return _whitener(scatters, recipe.regulariser or 1.0)
    return ratio_directions(scatters, recipe.regulariser or 1.0)
