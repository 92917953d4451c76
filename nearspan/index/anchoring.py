"""Keeping a subject's poor samples, such as confirmed views from a bad camera, from outvoting their clear ones.

Much of a poor picture is its camera, which strangers there share. So a mean of mostly poor samples attracts them.
"""

import numpy as np

from nearspan.classifiers.classifier import Classifier
from nearspan.core.arrays import Floats, Ints, Mask, starts_of

POORER_BY = 0.15  # in flaws. Ordinary photos of one person seldom differ by as much, and a tiny or masked face does.
POOR_LENGTH = 0.7  # At 0.8, spoiled strangers are named half as often again as with no poor samples.


def clear_samples(classifier: Classifier, flaws: Floats, counts: Ints) -> Mask:
    """Those that are about as good as their subject's best. Where samples are not averaged, all are.

    A subject's first sample always is. Flaws are only an estimate, and one of many poor views may seem better than it.
    """
    if not (classifier.averages and flaws.size):
        return np.ones(len(flaws), bool)
    total, starts = flaws.sum(1), starts_of(counts)
    clear = total <= np.repeat(np.minimum.reduceat(total, starts), counts) + POORER_BY
    clear[starts] = True
    return clear


def anchored(of_all: Floats, of_clear: Floats, clear: Mask) -> Floats:
    """Each row's template, from its subject's two means. A probe is matched by the better of a subject's rows.

    Clear rows are as if the others were not there. Poor ones are shortened, so they name only what is very like them.
    """
    length = np.clip(np.vecdot(of_all, of_clear), 0, POOR_LENGTH)[..., None]
    return np.where(clear[:, None, None], of_clear, length * of_all)
