"""Keeping a subject's poor samples, such as confirmed views from a bad camera, from outvoting their clear ones.

Much of a poor picture is its camera, which strangers there share. So a mean of mostly poor samples attracts them.
"""

import numpy as np

from nearspan.classifiers.classifier import Classifier
from nearspan.core.arrays import Floats, Ints, Mask, starts_of, unit

POORER_BY = 0.15  # in flaws. Ordinary photos of one person seldom differ by as much, and a tiny or masked face does.
POOR_WEIGHT = 0.4  # of many poor samples, beside the clear ones' 1. Their camera never averages out. One has half.
POOR_LENGTH = 0.92  # Any shorter, and a first poor sample raises its camera's strangers more than its subject.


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


def anchored(samples: Floats, of_clear: Floats, clear: Mask, counts: Ints) -> Floats:
    """Each row's template, given the mean of each subject's clear rows. A probe is matched by a subject's best row.

    Clear rows are as if the others were not there. Poor ones lean from those towards the poor samples, and are shorter.
    """
    poor, starts = ~clear[:, None, None], starts_of(counts)
    lean = np.add.reduceat(samples * poor, starts) / (np.add.reduceat(poor, starts) + 1)
    of_all = POOR_LENGTH * unit(of_clear + POOR_WEIGHT * lean)
    return np.where(poor, np.repeat(of_all, counts, axis=0), np.repeat(of_clear, counts, axis=0))
