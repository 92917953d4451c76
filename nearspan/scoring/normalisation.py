"""Cohort normalisation: scores that mean the same for every probe, however ordinary or poor it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nearspan.core.arrays import Floats

LOWEST_SCORE = -1000.0
# How many subjects the model's own figures count as, beside those that a probe is compared with. A spread taken from
# twenty subjects alone is so noisy that it costs ORL 2 to 5 points of members named, and Yale B up to 8.
SPREAD_WEIGHT = 20.0
MEAN_WEIGHT = 0.5
LEAST_SPREAD = 1e-3


class Similarities(NamedTuple):
    """Of each probe to each subject (probes, subjects), less the subject's cohort offset."""

    coarse: Floats  # from the coarse views alone, so that every subject is treated alike
    best: Floats  # the same, but from all views for the shortlist


@dataclass(frozen=True)
class Normalisation:
    """The usual similarity of one impostor to one subject, which each probe's own similarities correct."""

    mean: float
    spread: float
    mean_weight: float = MEAN_WEIGHT
    centres_on_best: bool = False  # a measured tail knows what further views add to an impostor, and a prior does not

    @classmethod
    def measure(cls, batches: Sequence[Similarities]) -> Self:
        """From probes' similarities to the subjects other than their best, of which there are two or more."""
        others = [np.sort(batch.coarse, axis=1)[:, :-1].astype(np.float64) for batch in batches]
        mean = np.concatenate([part.mean(1) for part in others]).mean()
        variance = np.concatenate([part.var(1, ddof=1) for part in others]).mean()
        return cls(float(mean), max(math.sqrt(variance), LEAST_SPREAD))

    def scores(self, similarities: Similarities) -> Floats:
        """Each similarity, in spreads above the probe's mean one to the subjects other than its best."""
        cohort = similarities.best if self.centres_on_best else similarities.coarse
        deviations = cohort.astype(np.float64) - self.mean
        top, others = deviations.max(1, keepdims=True), deviations.shape[1] - 1
        total = deviations.sum(1, keepdims=True) - top
        squares = np.vecdot(deviations, deviations)[:, None] - top**2 - total**2 / max(others, 1)
        variance = (squares + SPREAD_WEIGHT * self.spread**2) / (max(others - 1, 0) + SPREAD_WEIGHT)
        centre = self.mean + total / (others + self.mean_weight)
        return np.maximum((similarities.best - centre) / np.sqrt(variance), LOWEST_SCORE)
