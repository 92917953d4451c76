"""Measures how many chances a stranger gains by sending several frames at once."""

import math
from collections.abc import Sequence

import numpy as np

from benchmarks.fit.search import LOOSE_RATE, Measured
from benchmarks.fit.similarities import Matched
from nearspan.core.arrays import Ints
from nearspan.index.frame_pool import pool_frames
from nearspan.scoring.impostors import Similarities, threshold

FRAMES = 3
FEWEST_NAMED = 30  # single frames in a row of galleries, for its rate to be worth comparing


def fit(rows: Sequence[Measured]) -> dict[str, float]:
    """The power of their number that nine in ten sorts of gallery stay under. The frames are different pictures."""
    powers = []
    for row in rows:
        named = np.zeros(2)
        for gallery in row.galleries:
            own = (len(gallery.truth) + np.flatnonzero(gallery.strangers == one) for one in set(gallery.strangers))
            if groups := [places[:FRAMES] for places in own if len(places) >= FRAMES]:
                named += _named(gallery.matchers[0], np.array(groups))
        if named[0] >= FEWEST_NAMED:
            powers.append(math.log(max(FRAMES * named[1] / named[0], 1), FRAMES))
    return {"FRAME_INDEPENDENCE": round(float(np.quantile(powers, 0.9)), 2)}


def _named(matched: Matched, groups: Ints) -> tuple[int, int]:
    """How many of these probes (groups, frames) reach one frame's threshold, alone and pooled."""
    pooled = matched._replace(probes=Similarities(*(pool_frames(values[groups]) for values in matched.probes)))
    alone, together = matched.scores()[groups.ravel()], pooled.scores()
    bar = threshold(LOOSE_RATE, alone.shape[1])
    return int(np.sum(alone.max(1) >= bar)), int(np.sum(together.max(1) >= bar))
