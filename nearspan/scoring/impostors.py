"""The impostor model: how similar a stranger is to one subject, and so what a similarity is worth.

A score is the normal deviate that is as rare as the similarity is among strangers. So every model has one scale, and a
threshold depends only on the rate and on how many chances a stranger gets.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats

LOWEST_SCORE = -1000.0


class Similarities(NamedTuple):
    """Of each probe to each subject (probes, subjects), less the subject's offset. NaN marks a pair that never met."""

    cohort: Floats  # as all views would make them; in a very large gallery, to some subjects only
    best: Floats  # from all views for the best subjects, and from fewer for the others
    shared: Floats  # the flaws that both pictures have, as `best`
    cohort_shared: Floats  # the same, as `cohort`


def threshold(rate: float, subjects: int = 1, frames: int = 1) -> float:
    """The score that a stranger reaches, against any of so many subjects, with the chance `rate`."""
    if rate >= 1:
        return LOWEST_SCORE
    chances = max(subjects, 1) * max(frames, 1) ** fitted.FRAME_INDEPENDENCE
    share = -math.expm1(math.log1p(-rate) / chances)
    return -NormalDist().inv_cdf(max(share, math.ulp(0)))


@dataclass(frozen=True)
class ImpostorModel:
    """A stranger who scores z has the similarity `mean + spread × (z + tail × z²)`, if neither picture has a flaw."""

    mean: float
    spread: float
    tail: float
    doubt: float = 0.0  # how far `mean` may be off, as a standard deviation
    lift: float = 0.0  # see `Prior`
    widening: float = 0.0
    allowance: float = 0.0
    slack: float = 0.0
    probe_doubt: float | None = None
    coupling: float = 0.0

    def scores(self, similarities: Similarities) -> Floats:
        """(probes, subjects)."""
        return self._straightened(self.deviates(similarities))

    def pair_scores(self, similarities: Floats, shared: Floats | float = 0.0) -> Floats:
        """Of pairs that stand alone, with no other subjects to show how ordinary each probe is."""
        alone, flaws = (np.reshape(values, (-1, 1)) for values in np.broadcast_arrays(similarities, shared))
        return self.scores(Similarities(alone, alone, flaws, flaws)).reshape(np.shape(similarities))

    def deviates(self, similarities: Similarities) -> Floats:
        """Each similarity in spreads above an impostor's, for this probe and these flaws."""
        centre, spread = self._of_probes(self.usual_excess(similarities.cohort, similarities.cohort_shared))
        return (self.excess(similarities.best, similarities.shared) - centre) / spread

    def excess(self, similarities: Floats, shared: Floats) -> Floats:
        """Similarities less the mean, as if the pictures shared no flaw."""
        lead = similarities.astype(np.float64) - self.mean
        shared = np.maximum(shared - self.slack - self.allowance * np.maximum(lead, 0), 0)
        return (lead - self.lift * shared) / (1 + self.widening * shared)

    def usual_excess(self, similarities: Floats, shared: Floats) -> Floats:
        """For pairs that show what is usual. Flaws only explain their lead away, or caution would lower the bar."""
        return np.maximum(self.excess(similarities, shared), np.minimum(similarities - np.float64(self.mean), 0))

    def similarity_at(self, score: float, cohort: Floats, shared: Floats) -> float:
        """The least similarity that gives this score to one probe, which has these (1, subjects) with its cohort."""
        if score <= LOWEST_SCORE:
            return -math.inf
        centre, spread = self._of_probes(self.usual_excess(cohort, shared))
        return self.mean + centre.item() + spread.item() * (score + self.tail * max(score, 0) ** 2)

    def _of_probes(self, excess: Floats) -> tuple[Floats, Floats]:
        """Each probe's own centre and spread: the model's, moved towards its excess with all subjects but its best."""
        met = ~np.isnan(excess)
        others, top = met.sum(1, keepdims=True) - 1, excess.max(1, keepdims=True, where=met, initial=-np.inf)
        excess = np.where(met, excess, 0)
        total = excess.sum(1, keepdims=True) - top
        squares = np.vecdot(excess, excess)[:, None] - top**2 - total**2 / np.maximum(others, 1)
        weight = others + 1 / ((self.probe_doubt or fitted.PROBE_DOUBT) ** 2 + (self.doubt / self.spread) ** 2)
        centre, usual = total / weight, fitted.SPREAD_WEIGHT
        # A mean within one spread of zero says nothing of scale.
        level = np.maximum(self.mean + centre, self.spread) / max(self.mean, self.spread)
        expected = self.spread * level**self.coupling
        variance = (squares + usual * expected**2) / (np.maximum(others - 1, 0) + usual)
        return centre, np.sqrt(variance * (1 + 1 / weight))

    def _straightened(self, deviates: Floats) -> Floats:
        """The z for which z + tail × z² is the deviate. Only the upper tail is long."""
        return np.maximum(2 * deviates / (1 + np.sqrt(1 + 4 * self.tail * np.maximum(deviates, 0))), LOWEST_SCORE)
