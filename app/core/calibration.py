"""Scores that mean the same for every probe, and the threshold that keeps a false match rate."""

import math
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats
from app.core.matcher import Fits

LOWEST_SCORE = -1000.0
PRIOR_WEIGHT = 4.0


@dataclass(frozen=True)
class Calibration:
    """How strangers fit this model: one stranger against one subject."""

    mean: float
    spread: float
    rarities: tuple[float, ...] = (0.0, 4.6, 9.2)  # −ln of a share of comparisons
    levels: tuple[float, ...] = (-1.0, 3.0, 6.0)  # the score that that share reaches

    def scores(self, fits: Fits) -> Floats:
        """Each fit, in spreads above the probe's mean fit to the subjects other than its best."""
        deviations = fits.coarse.astype(np.float64) - self.mean
        top = deviations.max(1, keepdims=True)
        weight = deviations.shape[1] - 1 + PRIOR_WEIGHT
        shift = (deviations.sum(1, keepdims=True) - top) / weight
        squares = np.vecdot(deviations, deviations)[:, None] - top**2 + PRIOR_WEIGHT * self.spread**2
        spread = np.sqrt(np.maximum(squares / weight - shift**2, 1e-12))
        return np.maximum((fits.best - self.mean - shift) / spread, LOWEST_SCORE)

    def threshold(self, rate: float, subjects: int, frames: int = 1) -> float:
        """The score that a stranger reaches, against any of so many subjects, with the chance `rate`."""
        if rate >= 1:
            return LOWEST_SCORE
        rarity = math.log(max(subjects, 1)) - math.log(-math.log1p(-rate))
        slope = (self.levels[-1] - self.levels[-2]) / (self.rarities[-1] - self.rarities[-2])
        return float(np.interp(rarity, self.rarities, self.levels)) + slope * max(rarity - self.rarities[-1], 0)
