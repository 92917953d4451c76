"""The eigenproblems behind the projections. Columns come strongest first."""

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.projections.scatters import Scatters

RANK_TOLERANCE = 1e-6  # of a float32 Gram matrix's eigenvalues
# With so many times more samples than dimensions, so many steps of iteration are quicker than a full decomposition,
# and move rank-1 on knuckles by under 0.3 points. For 150 of 1,980 they take 0.19 s, and scipy's partial `eigh` 0.33 s.
# Loading scipy.linalg also costs each job 0.2 s, which is more than its generalised `eigh` would save below.
FEW_OF_MANY, POWER_STEPS = 4, 2
# A gallery of near-copies has almost no within-subject scatter, so the share is never of less than this much of the
# between-subject one.
LEAST_WITHIN = 0.05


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
    white = whitener(scatters, regulariser)
    return white @ np.linalg.eigh(white.T @ scatters.between @ white)[1][:, ::-1]


def whitener(scatters: Scatters, regulariser: float) -> Floats:
    """W with Wᵀ (within + floor · I) W = I. The floor is `regulariser` times the mean eigenvalue."""
    within = scatters.within.astype(np.float64)
    floor = regulariser * max(np.trace(within), LEAST_WITHIN * np.trace(scatters.between), 1e-9) / len(within)
    return np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(within)))).T
