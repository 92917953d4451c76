"""Two matchers' scores as one, by Fisher's method with weights (Good 1955).

Each score becomes its rarity: −ln of the share of impostors who reach it. The rarities are added, and the sum becomes a
score again. A matcher that is sure is then not outvoted by one that sees nothing, as in harsh light or a turned head,
and two that are half sure together make a match. Adding the scores themselves has no weight that suits both cases.
"""

import math
from functools import lru_cache

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats

SCORES = np.linspace(-6, 10, 321)
RARITIES = -np.log([math.erfc(score / math.sqrt(2)) / 2 for score in SCORES])
TABULATED = (SCORES >= -4) & (SCORES <= 7)  # the fused scores that pairs of those give exactly


def fused(first: Floats, second: Floats | float, weight: float) -> Floats:
    """`weight` is the second's, where the first has 1. No second score gives less than −inf does."""
    total, (sums, scores) = _rarity(first) + weight * _rarity(second), _table(weight, fitted.CORRELATION)
    beyond = np.sqrt(scores[-1] ** 2 + 2 * np.maximum(total - sums[-1], 0) / max(weight, 1)) - scores[-1]
    return np.interp(total, sums, scores) + beyond


def _rarity(scores: Floats | float) -> Floats:
    return np.interp(scores, SCORES, RARITIES) + (np.maximum(scores, SCORES[-1]) ** 2 - SCORES[-1] ** 2) / 2


@lru_cache(maxsize=64)
def _table(weight: float, correlation: float) -> tuple[Floats, Floats]:
    """Sums of rarities and their scores, where the matchers err together as correlated normal variables do."""
    first, second = np.meshgrid(SCORES, SCORES)
    chance = np.exp((2 * correlation * first * second - first**2 - second**2) / (2 * (1 - correlation**2))).ravel()
    sums = (RARITIES + weight * RARITIES[:, None]).ravel()
    order = np.argsort(sums)
    reached = np.cumsum(chance[order][::-1])[::-1] / chance.sum()
    levels = np.interp(RARITIES[TABULATED], -np.log(reached), sums[order])
    return np.append(0, levels), np.append(SCORES[0], SCORES[TABULATED])
