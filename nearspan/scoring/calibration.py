"""Scores that mean the same for every probe, and the threshold that keeps a false match rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearspan.arrays import Floats
from nearspan.index.matcher import Fits

LOWEST_SCORE = -1000.0
# How many subjects the model's own figures count as, beside those that a probe is compared with. A spread taken from
# twenty subjects alone is so noisy that it costs ORL 2 to 5 points of members named, and Yale B up to 8.
SPREAD_WEIGHT = 20.0
MEAN_WEIGHT = 0.5
LEAST_SPREAD = 1e-3

# The tail is read from the strangers' scores while this many pairs of subjects, and of scores, lie beyond.
TAIL_PAIRS, TAIL_SCORES = 8, 30
WIDEST_TAIL = 0.2
# Beyond that it falls exponentially: for so much rarity as measured, and then, where little was measured, at a scale
# that is drawn up towards the usual one.
TRUSTED, TRUSTED_SCORES = 2.5, 300
USUAL_TAIL_SCALE, USUAL_TAIL_WEIGHT = 0.7, 10.0
KNOTS = 12
# All comparisons, a half, a tenth and a hundredth, and the scores that they reach.
LONG_TAIL_RARITIES, LONG_TAIL_LEVELS = (0.0, 0.7, 2.3, 4.6), (-3.0, 0.0, 1.7, 4.0)
# Frames of one stranger are far from independent. With this much rarity for each unit of ln(frames), five frames name
# under half as many strangers as one does, on Yale B, ORL and knuckles.
FRAMES_MARGIN = 0.25


@dataclass(frozen=True)
class Calibration:
    """How one stranger fits one subject. The defaults are the longest tail seen on any set of faces or knuckles."""

    mean: float
    spread: float
    mean_weight: float = MEAN_WEIGHT
    rarities: Sequence[float] = LONG_TAIL_RARITIES  # −ln of a share of comparisons
    levels: Sequence[float] = LONG_TAIL_LEVELS  # the score that that share reaches
    tail_scale: float = 1.0  # what each further unit of rarity adds
    centres_on_best: bool = False  # a measured tail knows what further views add to a stranger, and a prior does not

    @classmethod
    def from_moments(cls, fits: Sequence[Fits]) -> Self:
        """The usual mean and spread of probes' fits to the subjects other than their best, of which there are two."""
        others = [np.sort(fit.coarse, axis=1)[:, :-1].astype(np.float64) for fit in fits]
        mean = np.concatenate([part.mean(1) for part in others]).mean()
        variance = np.concatenate([part.var(1, ddof=1) for part in others]).mean()
        return cls(float(mean), max(math.sqrt(variance), LEAST_SPREAD))

    @classmethod
    def from_strangers(cls, fits: Sequence[Fits], subjects: int) -> Self:
        """Measure the tail on strangers' fits to models that never saw them, from a gallery of so many subjects."""
        moments = cls.from_moments(fits)
        scores = np.concatenate([moments.scores(fit).ravel() for fit in fits])
        pairs = min(subjects * (subjects - 1) / 2, len(scores))
        share = min(max(TAIL_PAIRS / pairs, TAIL_SCORES / len(scores)), WIDEST_TAIL)
        scores = _without_twins(scores, share)
        rarities = np.linspace(0, -math.log(share), KNOTS)
        levels = np.quantile(scores, 1 - np.exp(-rarities))
        scale = float(np.mean(scores[scores >= levels[-1]] - levels[-1]))
        usual = (share * pairs * scale + USUAL_TAIL_WEIGHT * USUAL_TAIL_SCALE) / (share * pairs + USUAL_TAIL_WEIGHT)
        trusted = TRUSTED * min(len(scores) / TRUSTED_SCORES, 1)
        rarities, levels = np.append(rarities, rarities[-1] + trusted), np.append(levels, levels[-1] + trusted * scale)
        return replace(moments, rarities=rarities.tolist(), levels=levels.tolist(), tail_scale=max(scale, usual))

    def scores(self, fits: Fits) -> Floats:
        """Each fit, in spreads above the probe's mean fit to the subjects other than its best."""
        deviations = (fits.best if self.centres_on_best else fits.coarse).astype(np.float64) - self.mean
        top, others = deviations.max(1, keepdims=True), deviations.shape[1] - 1
        total = deviations.sum(1, keepdims=True) - top
        squares = np.vecdot(deviations, deviations)[:, None] - top**2 - total**2 / max(others, 1)
        variance = (squares + SPREAD_WEIGHT * self.spread**2) / (max(others - 1, 0) + SPREAD_WEIGHT)
        centre = self.mean + total / (others + self.mean_weight)
        return np.maximum((fits.best - centre) / np.sqrt(variance), LOWEST_SCORE)

    def threshold(self, rate: float, subjects: int, frames: int = 1) -> float:
        """The score that a stranger reaches, against any of so many subjects, with the chance `rate`."""
        if rate >= 1:
            return LOWEST_SCORE
        rarity = math.log(max(subjects, 1)) - math.log(-math.log1p(-rate)) + FRAMES_MARGIN * math.log(max(frames, 1))
        beyond = self.tail_scale * max(rarity - self.rarities[-1], 0)
        return float(np.interp(rarity, self.rarities, self.levels)) + beyond


def _without_twins(scores: Floats, share: float) -> Floats:
    """Drop scores too high for any stranger: one person under two names, or a sample under the wrong one."""
    low, high = np.quantile(scores, [1 - min(4 * share, 0.5), 1 - min(2 * share, 0.25)])
    scale = max((high - low) / math.log(2), 1.0)
    return scores[scores <= high + scale * (math.log(2 * share * len(scores) + 1) + 4)]
