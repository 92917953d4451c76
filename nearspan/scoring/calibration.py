"""The tail of the impostor scores, and the threshold that keeps a false match rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.scoring.normalisation import LOWEST_SCORE

# The tail is read from the impostor scores while this many pairs of subjects, and of scores, lie beyond.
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
# A gallery of bursts shows one moment of each subject, and later probes vary more. As measured, its thresholds named up
# to 2.3% of strangers on ORL and Yale B, so each level is taken to be only this share as rare.
BURST_RARITY = 0.93


@dataclass(frozen=True)
class Calibration:
    """What one impostor scores against one subject. The defaults are the longest tail of any face or knuckle set."""

    rarities: Sequence[float] = LONG_TAIL_RARITIES  # −ln of a share of comparisons
    levels: Sequence[float] = LONG_TAIL_LEVELS  # the score that that share reaches
    tail_scale: float = 1.0  # what each further unit of rarity adds

    @classmethod
    def measure(cls, scores: Floats, subjects: int) -> Self:
        """From impostors' scores against models that never saw them, in a gallery of so many subjects."""
        pairs = min(subjects * (subjects - 1) / 2, len(scores))
        share = min(max(TAIL_PAIRS / pairs, TAIL_SCORES / len(scores)), WIDEST_TAIL)
        scores = _without_twins(scores, share)
        rarities = np.linspace(0, -math.log(share), KNOTS)
        levels = np.quantile(scores, 1 - np.exp(-rarities))
        scale = float(np.mean(scores[scores >= levels[-1]] - levels[-1]))
        usual = (share * pairs * scale + USUAL_TAIL_WEIGHT * USUAL_TAIL_SCALE) / (share * pairs + USUAL_TAIL_WEIGHT)
        trusted = TRUSTED * min(len(scores) / TRUSTED_SCORES, 1)
        rarities, levels = np.append(rarities, rarities[-1] + trusted), np.append(levels, levels[-1] + trusted * scale)
        return cls(rarities.tolist(), levels.tolist(), max(scale, usual))

    def of_bursts(self) -> Self:
        """The same, more cautious, where it was measured on a gallery that shows one moment of each subject."""
        return replace(self, rarities=[BURST_RARITY * rarity for rarity in self.rarities])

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
