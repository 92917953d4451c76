"""The distance to a subject's nearest sample (NN), or to the mean of their samples."""

import numpy as np

from nearspan.classifiers.classifier import LEAST_ODDS, Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Ints, starts_of, unit


class NearestNeighbour(Classifier, name="nn"):
    takes_nearest_sample = True

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        return 2 - 2 * table.reduce(np.maximum, table.products(probes))

    def similarities(self, errors: Floats) -> Floats:
        return 0.5 * np.log(np.maximum(4 / errors - 1, LEAST_ODDS))

    def distances(self, similarities: Floats) -> Floats:
        return 2 / np.sqrt(1 + np.exp(2 * similarities))


class NearestMean(NearestNeighbour, name="mean"):
    """For embeddings, where a subject's mean leaves out what varies between their photos.

    From five news photos each it names 98.5% of members, and the nearest sample 96.5%.
    """

    takes_nearest_sample = False
    uses_spans = averages = True

    def templates(self, samples: Floats, counts: Ints, copies: int) -> Floats:
        templates, used = np.zeros(samples.shape, np.float32), int(counts.sum())
        if used:
            templates[:used] = np.repeat(unit(np.add.reduceat(samples[:used], starts_of(counts))), counts, axis=0)
        return templates

    def subject_flaws(self, flaws: Floats, counts: Ints) -> Floats:
        return (np.add.reduceat(flaws, starts_of(counts)).T / counts).T.astype(np.float32)
