"""One person under two names. As strangers to each other they would raise the threshold until nobody reached it."""

import math
from dataclasses import replace

import numpy as np

from nearspan.core.arrays import Floats, Ints, Mask
from nearspan.scoring.normalisation import Normalisation, Similarities
from nearspan.training.folds import Trial

FEWEST_SUBJECTS = 6  # with fewer there are too few pairs to show what is usual
# Twins are at most one pair in as many as there are subjects. The tail is read between so many times that share.
NEAR, FAR = 2, 6
NEAREST_SHARE, FARTHEST_SHARE = 0.2, 0.45
MARGIN = 1.0  # in rarity, beyond where that tail ends
# Twins score like a subject's own samples: 0.8 to 2.5 times as high on ORL, LFW, Yale B and knuckles, with any method.
LEAST_OF_GENUINE = 0.7


def without_twins(impostors: list[Trial], genuine: list[Trial], labels: Ints) -> tuple[list[Trial], int]:
    """The impostor trials, in which twins now meet as ordinary strangers, and the number of such pairs.

    Two subjects are twins where their samples match on average beyond the end of all other pairs' tail.
    """
    subjects = np.unique(labels)
    if len(subjects) < FEWEST_SUBJECTS:
        return impostors, 0
    normalisation = Normalisation.measure([trial.similarities for trial in impostors])

    def scores(trial: Trial) -> Floats:
        """From the coarse views, which treat every pair alike."""
        return normalisation.scores(trial.similarities._replace(best=trial.similarities.coarse))

    pairs = [np.ix_(subjects.searchsorted(labels[t.probes]), subjects.searchsorted(t.labels)) for t in impostors]
    totals, counts = np.zeros((2, len(subjects), len(subjects)))
    for trial, places in zip(impostors, pairs, strict=True):
        np.add.at(totals, places, scores(trial))
        np.add.at(counts, places, 1)
    met = counts + counts.T > 0
    means = (totals + totals.T) / np.maximum(counts + counts.T, 1)
    least = _end_of_tail(means[met], len(subjects))
    if genuine:
        own = np.concatenate([trial.of_own(scores(trial), labels) for trial in genuine])
        least = max(least, LEAST_OF_GENUINE * float(np.median(own)))
    twins = met & (means > least)
    parted = [_parted(trial, twins[places]) for trial, places in zip(impostors, pairs, strict=True)]
    return parted, int(twins.sum()) // 2


def _end_of_tail(means: Floats, subjects: int) -> float:
    """Where an exponential tail through two of the pairs' quantiles leaves less than one pair."""
    near, far = min(NEAR / subjects, NEAREST_SHARE), min(FAR / subjects, FARTHEST_SHARE)
    high, low = np.quantile(means, [1 - near, 1 - far])
    return float(high + (high - low) / math.log(far / near) * (math.log(near * len(means) / 2) + MARGIN))


def _parted(trial: Trial, twins: Mask) -> Trial:
    if not twins.any():
        return trial
    usual = (np.where(twins, np.median(part, axis=1, keepdims=True), part) for part in trial.similarities)
    return replace(trial, similarities=Similarities(*usual))
