"""Keeping a subject's poor samples, such as confirmed views from a bad camera, from outvoting their clear ones.

Much of a poor picture is its camera, which strangers there share. So a mean of mostly poor samples attracts them.
"""

import numpy as np

from nearspan.classifiers.classifier import Classifier
from nearspan.core.arrays import Floats, Ints, Mask, starts_of

POORER_BY = 0.15  # in flaws. Ordinary photos of one person seldom differ by as much, and a tiny or masked face does.


def clear_samples(classifier: Classifier, flaws: Floats, counts: Ints) -> Mask:
    """Those that are about as good as their subject's best. Where samples are not averaged, all are."""
    if not (classifier.averages and flaws.size):
        return np.ones(len(flaws), bool)
    total = flaws.sum(1)
    return total <= np.repeat(np.minimum.reduceat(total, starts_of(counts)), counts) + POORER_BY


def anchored(of_all: Floats, of_clear: Floats) -> Floats:
    """Templates halfway between two of unit length, and the shorter the more those differ.

    A shorter template lowers every similarity, which pays for the strangers whom the poor samples add.
    """
    halfway = (of_all + of_clear) / 2
    return halfway * np.vecdot(halfway, halfway)[..., None]
