"""NN: the distance to a subject's nearest sample."""

import numpy as np

from nearspan.arrays import Floats
from nearspan.classifiers.classifier import LEAST_ODDS, Classifier
from nearspan.classifiers.templates import TemplateTable


class NearestNeighbour(Classifier, name="nn"):
    takes_nearest_sample = True

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        return 2 - 2 * table.reduce(np.maximum, table.products(probes))

    def similarities(self, errors: Floats) -> Floats:
        return 0.5 * np.log(np.maximum(4 / errors - 1, LEAST_ODDS))

    def distances(self, similarities: Floats) -> Floats:
        return 2 / np.sqrt(1 + np.exp(2 * similarities))
