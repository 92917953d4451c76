"""The sparse and the collaborative code of a probe over every subject's samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nearspan.core.arrays import Floats, Ints, Mask, chunks, lengths, starts_of

# Directions weaker than this share of the strongest one's energy are float32 rounding, not data.
RANK_TOLERANCE = 1e-10
# These three were measured against scipy's linprog on Yale B, knuckles and USPS, at 9 to 100 dimensions.
# A probe takes each stage's steps while its two best subjects are within that share of what the best one explains.
STAGES = ((np.inf, 60), (0.2, 60), (0.08, 180), (0.03, 700))
SHRINKAGE = 1.0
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

        A probe outside the samples' span is projected onto it first. The solver is iterative, and goes furthest
        where the answer is a close call. No probe's code depends on the others in its batch.
        """
        probes = _single(probes)
        targets, (samples, rank) = probes @ self.right / self.strengths, self.left.shape
        if samples == rank:
            return targets @ self.left.T  # Independent samples leave only one solution.
        scale = lengths(targets) * (SHRINKAGE / max(rank, 1) ** 0.5)
        targets /= scale
        state, codes = targets @ self.left.T, np.zeros((len(probes), samples), np.float32)
        undecided = np.arange(len(probes))
        for margin, steps in STAGES:
            if margin < np.inf:
                undecided = undecided[self._is_close(probes[undecided], codes[undecided], margin)]
            for part in chunks(len(undecided), max(FEWEST_IN_BATCH, BATCH_COEFFICIENTS // samples)):
                rows = undecided[part]
                state[rows] = now = _towards_least_l1(self.left, targets[rows], state[rows], steps)
                codes[rows] = (now - now.clip(-1, 1)) * scale[rows]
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

    def _is_close(self, probes: Floats, codes: Floats, margin: float) -> Mask:
        if len(self.counts) < 2 or not len(probes):
            return np.zeros(len(probes), bool)
        best, second = np.partition(self._residuals(probes, codes), 1, axis=1)[:, :2].T
        return second - best < margin * (np.vecdot(probes, probes) - best)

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


def _towards_least_l1(basis: Floats, targets: Floats, state: Floats, steps: int) -> Floats:
    """Advance over-relaxed ADMM, in Douglas-Rachford form, on min ‖β‖₁ subject to β @ basis = target for each row.

    β is the state, soft-thresholded at 1. The basis is orthonormal, so a step is two matrix products.
    """
    relaxed = np.ascontiguousarray(RELAXATION * basis.T)
    dual, work = np.empty_like(state), np.empty_like(state)
    for _ in range(steps):
        state.clip(-1, 1, out=dual)
        np.subtract(state, dual, out=work)
        work -= dual
        np.matmul(targets - work @ basis, relaxed, out=work)
        state += work
        dual *= RELAXATION
        state -= dual
    return state


def _single(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float32)
