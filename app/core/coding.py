"""Classifiers that code a probe over every subject's samples at once: SRC and CRC."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.arrays import Floats, Ints, starts_of

# Directions weaker than this share of the strongest one's energy are float32 rounding, not data.
RANK_TOLERANCE = 1e-10
# Measured on Yale B, knuckles and USPS against scipy's linprog: see docs/papers.md.
ITERATIONS = 150
SHRINKAGE = 0.8
RELAXATION = 1.8
# Coefficients worked on at once: few enough that the iteration's arrays stay in the processor's cache.
BATCH_COEFFICIENTS = 2**16
FEWEST_IN_BATCH = 32
TINY = 1e-12


@dataclass(frozen=True)
class Dictionary:
    """Samples X (n, dims), sorted by subject, with their thin SVD X = U diag(s) Vᵀ."""

    left: Floats
    strengths: Floats
    right: Floats
    counts: Ints

    @classmethod
    def of(cls, samples: Floats, counts: Ints) -> Self:
        """Factorise the samples once. The first `counts[0]` rows are one subject's, and so on."""
        x = samples.astype(np.float64)
        tall = len(x) >= x.shape[1]
        energy, vectors = np.linalg.eigh(x.T @ x if tall else x @ x.T)
        keep = energy > RANK_TOLERANCE * energy.max(initial=0)
        strengths, vectors = np.sqrt(energy[keep]), vectors[:, keep]
        left, right = (x @ vectors / strengths, vectors) if tall else (vectors, x.T @ vectors / strengths)
        return cls(_single(left), _single(strengths), _single(right), np.asarray(counts, np.int64))

    @property
    def nbytes(self) -> int:
        return self.left.nbytes + self.strengths.nbytes + self.right.nbytes + self.counts.nbytes

    def sparse_codes(self, probes: Floats) -> Floats:
        """The β of least L1 norm with Xᵀβ = z, for each probe z (Chen et al. 2012, eq. 3): (probes, n).

        A probe outside the samples' span is projected onto it first.
        """
        targets = _single(probes) @ self.right / self.strengths
        if self.left.shape[0] == self.left.shape[1]:
            return targets @ self.left.T  # Independent samples leave only one solution.
        batch = max(FEWEST_IN_BATCH, BATCH_COEFFICIENTS // len(self.left))
        codes = np.empty((len(probes), len(self.left)), np.float32)
        for start in range(0, len(probes), batch):
            codes[start : start + batch] = _least_l1(self.left, targets[start : start + batch])
        return codes

    def collaborative_codes(self, probes: Floats, ridge: float) -> Floats:
        """The β that minimises ‖z − Xᵀβ‖² + ridge ‖β‖², for each probe z: (probes, n)."""
        return (_single(probes) @ self.right * (self.strengths / (self.strengths**2 + ridge))) @ self.left.T

    def sparse_errors(self, probes: Floats) -> Floats:
        """SRC (eq. 4): what each subject's part of the sparse code misses, squared: (probes, subjects)."""
        return self._residuals(probes, self.sparse_codes(probes))

    def collaborative_errors(self, probes: Floats, ridge: float) -> Floats:
        """CRC: what each subject's part of the code misses, over that part's norm, squared: (probes, subjects)."""
        codes = self.collaborative_codes(probes, ridge)
        return self._residuals(probes, codes) / np.maximum(self._per_subject(codes**2), TINY)

    def _residuals(self, probes: Floats, codes: Floats) -> Floats:
        """‖z − Xᵢᵀβᵢ‖² = ‖z‖² + βᵢ·(XᵢXᵢᵀβᵢ − 2Xᵢz), which never forms a reconstruction."""
        probes, samples = _single(probes), self.left * self.strengths
        terms = -2 * (probes @ self.right) @ samples.T
        starts = starts_of(self.counts)
        for count in np.unique(self.counts):
            rows = starts[self.counts == count, None] + np.arange(count)
            own, parts = samples[rows], codes[:, rows].transpose(1, 0, 2)
            # Multiply in the order whose intermediate is smaller: a subject may have thousands of samples.
            fitted = parts @ (own @ own.mT) if count <= own.shape[2] else parts @ own @ own.mT
            terms[:, rows] += fitted.transpose(1, 0, 2)
        return np.maximum((probes**2).sum(1, keepdims=True) + self._per_subject(terms * codes), 0)

    def _per_subject(self, values: Floats) -> Floats:
        return np.add.reduceat(values, starts_of(self.counts), axis=1)


def _least_l1(basis: Floats, targets: Floats) -> Floats:
    """Minimise ‖β‖₁ subject to β @ basis = target, for each row, by over-relaxed ADMM in Douglas-Rachford form.

    The basis is orthonormal, so a step is two matrix products. Every probe takes the same number of steps, which
    makes its answer independent of the batch that it came in.
    """
    rank = max(basis.shape[1], 1)
    scale = np.maximum(np.linalg.norm(targets, axis=1, keepdims=True), TINY) * (SHRINKAGE / rank**0.5)
    targets = targets / scale
    state = targets @ basis.T
    relaxed = np.ascontiguousarray(RELAXATION * basis.T)
    dual, work = np.empty_like(state), np.empty_like(state)
    for _ in range(ITERATIONS):
        state.clip(-1, 1, out=dual)
        np.subtract(state, dual, out=work)
        work -= dual
        np.matmul(targets - work @ basis, relaxed, out=work)
        state += work
        dual *= RELAXATION
        state -= dual
    return (state - state.clip(-1, 1)) * scale


def _single(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float32)
