"""Linear maps that are learned from a gallery. Columns come strongest first, so fewer dimensions are a slice."""

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.recipes import NEIGHBORLY, Recipe
from app.core.scatters import Scatters, class_scatters, subspace_scatters

RANK_TOLERANCE = 1e-6  # of a float32 Gram matrix's eigenvalues
# What is added to the within-subject scatter, as a share of its mean eigenvalue.
LDA_REGULARISER = 1e-3
RATIO_REGULARISER = 1.0
# A gallery of near-copies has almost no within-subject scatter, so the share is never of less than this much of the
# between-subject one.
LEAST_WITHIN = 0.05


def principal_directions(x: Floats, dims: int) -> Floats:
    """(length, at most dims): the leading right singular vectors of the rows as given. Centre them first, or not."""
    wide = len(x) < x.shape[1]
    energy, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    keep = np.flatnonzero(energy > RANK_TOLERANCE * energy[-1])[::-1][:dims]
    return x.T @ (vectors[:, keep] / np.sqrt(energy[keep])) if wide else vectors[:, keep]


def difference_directions(scatters: Scatters) -> Floats:
    """The eigenvectors of between − within: MMC on Fisher's scatters, MNSMC (eq. 19) on the subspace ones."""
    return np.linalg.eigh(scatters.between - scatters.within)[1][:, ::-1]


def ratio_directions(scatters: Scatters, regulariser: float) -> Floats:
    """The generalised eigenvectors of between against within + floor · I. They whiten what varies within a subject."""
    between, within = (scatter.astype(np.float64) for scatter in scatters)
    floor = regulariser * max(np.trace(within), LEAST_WITHIN * np.trace(between), 1e-9) / len(within)
    lower = np.linalg.cholesky(within + floor * np.eye(len(within)))
    whitener = np.linalg.inv(lower)
    return whitener.T @ np.linalg.eigh(whitener @ between @ whitener.T)[1][:, ::-1]


def learn_projection(
    recipe: Recipe, x: Floats, labels: Ints, origins: Ints | None = None, drifts: Floats | None = None
) -> Floats:
    """(length, recipe.dims): PCA, then the recipe's projection. Columns that the samples cannot fill are zero.

    Rows that share one of `origins` are copies of one sample. `drifts` (any, length) are further changes that say
    nothing about the subject.
    """
    dims = recipe.dims or x.shape[1]
    directions = principal_directions(x, recipe.pca_dims or dims)
    if recipe.projection != "pca" and directions.size:
        scatters = _scatters(recipe, x @ directions, labels, origins)
        if drifts is not None:
            drifts = drifts @ directions
            scatters = Scatters(scatters.between, scatters.within + drifts.T @ drifts / len(drifts))
        directions = directions @ _discriminants(recipe, scatters, labels)[:, :dims].astype(x.dtype)
    weights = np.zeros((x.shape[1], dims), np.float32)
    weights[:, : directions.shape[1]] = directions[:, :dims]
    return weights


def _scatters(recipe: Recipe, x: Floats, labels: Ints, origins: Ints | None) -> Scatters:
    if recipe.projection not in NEIGHBORLY:
        return class_scatters(x, labels)
    ridge = 0.0 if recipe.classifier == "crc" else recipe.ridge or 0.0
    return subspace_scatters(x, labels, recipe.neighbors or 1, ridge, origins)


def _discriminants(recipe: Recipe, scatters: Scatters, labels: Ints) -> Floats:
    if recipe.projection in ("mmc", "mnsmc"):
        return difference_directions(scatters)
    if recipe.projection == "lda":
        return ratio_directions(scatters, LDA_REGULARISER)[:, : max(len(np.unique(labels)) - 1, 1)]
    return ratio_directions(scatters, RATIO_REGULARISER)
