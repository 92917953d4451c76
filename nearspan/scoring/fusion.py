"""Two matchers' scores as one, by Fisher's method with weights (Good 1955).

Each score becomes its rarity: −ln of the share of impostors who reach it. The rarities are added. A matcher that is
sure is then not outvoted by one that sees nothing, as in harsh light or a turned head, and two that are half sure
together make a match. Adding standardised scores has no weight that suits both cases.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.scoring.calibration import Calibration

# Between the two matchers' impostor scores, as normal deviates. It is 0.1 to 0.3 on LFW, ORL, Yale B and CUHK.
CORRELATION = 0.3
DEVIATES = np.linspace(-5, 8, 261)
RARITIES = np.arange(0.0, 21)


def rarities(calibration: Calibration, scores: Floats) -> Floats:
    """The inverse of a calibration's thresholds."""
    beyond = np.maximum(scores - calibration.levels[-1], 0) / calibration.tail_scale
    return np.interp(scores, calibration.levels, calibration.rarities) + beyond


@dataclass(frozen=True)
class Fusion:
    weight: float  # of the second matcher, where the first has 1

    def scores(self, first: Floats, second: Floats) -> Floats:
        """From rarities. It is never under the first, so where that reaches a threshold the second is not needed."""
        return first + self.weight * second

    @property
    def calibration(self) -> Calibration:
        return _calibration(self)


@lru_cache(maxsize=64)
def _calibration(fusion: Fusion) -> Calibration:
    """The fused score's tail, where the matchers err together as correlated normal variables do."""
    own = -np.log([math.erfc(deviate / math.sqrt(2)) / 2 for deviate in DEVIATES])
    first, second = np.meshgrid(DEVIATES, DEVIATES)
    chance = np.exp((2 * CORRELATION * first * second - first**2 - second**2) / (2 * (1 - CORRELATION**2))).ravel()
    fused = fusion.scores(own, own[:, None]).ravel()
    order = np.argsort(fused)
    reached = np.cumsum(chance[order][::-1])[::-1] / chance.sum()
    levels = np.interp(RARITIES, -np.log(reached), fused[order])
    return Calibration(RARITIES.tolist(), levels.tolist(), float(levels[-1] - levels[-2]))
