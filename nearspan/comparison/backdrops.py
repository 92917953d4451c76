"""Whether two photos seem to have been taken in one place, which makes strangers look more alike to an encoder."""

from collections.abc import Sequence

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.samples.regions import Region

BESIDE_THE_HEAD = np.s_[:60, np.r_[:20, -20:0]]  # of a face's region
OTHER_COLOUR = 64  # levels: a quarter of their range


def shared_backdrop(first: Sequence[Region], second: Sequence[Region]) -> Floats:
    """(first, second): 1 where the backdrops have one colour, and near 0 where they clearly differ."""
    differences = _colours(first)[:, None] - _colours(second)
    return np.exp(-np.vecdot(differences, differences) / OTHER_COLOUR**2)


def _colours(regions: Sequence[Region]) -> Floats:
    medians = (np.median(region.values[BESIDE_THE_HEAD], axis=(0, 1)) for region in regions)
    return np.array([np.broadcast_to(median, 3) for median in medians])
