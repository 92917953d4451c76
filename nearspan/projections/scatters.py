"""The between- and within-subject scatters that the supervised projections weigh against each other."""

from typing import NamedTuple

import numpy as np

from nearspan.classifiers.subspaces import span_templates
from nearspan.core.arrays import Floats, Ints, equal_runs, starts_of

# Keeps the Gram matrix of exact copies invertible, and is too small to change any other result.
LEAST_RIDGE = 1e-9


class Scatters(NamedTuple):
    between: Floats
    within: Floats


def class_scatters(x: Floats, labels: Ints) -> Scatters:
    """Fisher's scatters, of the subjects' means and about them, each divided by the number of samples."""
    _, subject, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.add.reduceat(x[np.argsort(subject, kind="stable")], starts_of(counts))[subject] / counts[subject, None]
    between, within = means - x.mean(0), x - means
    return Scatters(between.T @ between / len(x), within.T @ within / len(x))


def subspace_scatters(
    x: Floats, labels: Ints, neighbors: int, ridge: float = 0, origins: Ints | None = None
) -> Scatters:
    """The scatters of what a sample's nearest rivals, and the rest of its own subject, fail to rebuild.

    Chen et al. 2012, eq. 15 and 16, or 20 to 22 with a ridge. Rows that share one of `origins` are copies of one
    sample, equally many for each, and never rebuild each other. With no neighbours nothing is rebuilt, and the
    between-subject scatter is that of the samples.
    """
    origins = np.arange(len(x)) if origins is None else origins
    order = np.lexsort((origins, labels))
    x, (_, subject, counts) = x[order], np.unique(labels[order], return_inverse=True, return_counts=True)
    neighbors, starts = min(neighbors, len(counts) - 1), starts_of(counts)
    copies = len(origins) // len(np.unique(origins))
    templates, own = np.empty(x.shape, np.float32), np.zeros_like(x)
    for rows in equal_runs(starts, counts):
        if rows.shape[1] > copies:
            own[rows] = _left_out_residuals(x[rows], ridge, copies)
    if not neighbors:
        return Scatters(x.T @ x / len(x), own.T @ own / len(x))
    for rows in equal_runs(starts, counts):
        templates[rows] = span_templates(x[rows], ridge, rows.shape[1])
    products = x @ templates.T
    kept = np.add.reduceat(products**2, starts, axis=1)
    kept[np.arange(len(x)), subject] = -np.inf
    is_rival = np.zeros(kept.shape, bool)
    np.put_along_axis(is_rival, np.argpartition(-kept, neighbors - 1, axis=1)[:, :neighbors], True, axis=1)
    between = _rival_scatter(x, templates, products * is_rival[:, subject], starts, counts, neighbors)
    return Scatters(between / neighbors / len(x), own.T @ own / len(x))


def _left_out_residuals(samples: Floats, ridge: float, copies: int) -> Floats:
    """What the other samples of each stack (..., count, dims) miss of each one, all from one factorisation.

    With P = (XXᵀ + ridge I)⁻¹, the residuals of the rows g, left out together, are P[g, g]⁻¹ (P X)[g].
    """
    x = samples.astype(np.float64)
    stacks, count, dims = x.shape
    energy, vectors = np.linalg.eigh(x @ x.mT)
    scaled = vectors / (np.maximum(energy, 0) + max(ridge, LEAST_RIDGE))[:, None]
    grouped = (stacks, count // copies, copies, -1)
    diagonal = scaled.reshape(grouped) @ vectors.reshape(grouped).mT
    return (np.linalg.inv(diagonal) @ (scaled @ (vectors.mT @ x)).reshape(grouped)).reshape(stacks, count, dims)


def _rival_scatter(
    x: Floats, templates: Floats, products: Floats, starts: Ints, counts: Ints, neighbors: int
) -> Floats:
    """Σ r rᵀ over each sample's rivals, expanded so that no residual r = x − Tᵀ(w ∘ T x) is ever formed.

    `products` is x Tᵀ, zero where a subject is no rival. A template of length g shrinks its direction's residual to
    √(1 − g²), which is w = 1 / (1 + √(1 − g²)).
    """
    squared = np.vecdot(templates, templates)
    weighted = products / (1 + np.sqrt(np.where(squared < 1 - 1e-6, 1 - squared, 0)))
    # Each subject's share of the quadratic term is Tᵀ (CᵀC) T, for its columns C of `weighted`.
    mixed = -2 * (weighted.T @ x)
    for rows in equal_runs(starts, counts):
        columns = weighted.T[rows]
        mixed[rows] += columns @ columns.mT @ templates[rows]
    cross = templates.T @ mixed
    return neighbors * (x.T @ x) + (cross + cross.T) / 2
