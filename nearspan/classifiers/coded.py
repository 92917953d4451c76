"""SRC and CRC: a probe is coded over every subject's samples at once, and each subject's part must rebuild it."""

import numpy as np

from nearspan.classifiers.classifier import LEAST_ODDS, Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats

CRC_RIDGE = 0.01


class SparseRepresentation(Classifier, name="src"):
    judges_subjects_alone = False

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        return np.stack([own.sparse_errors(block) for own, block in zip(table.dictionaries, probes, strict=True)])


class CollaborativeRepresentation(Classifier, name="crc"):
    judges_subjects_alone = False

    @classmethod
    def usual_ridge(cls, preset: float | None) -> float | None:
        return CRC_RIDGE

    @property
    def span_ridge(self) -> float:
        """Its λ belongs to the code over all subjects."""
        return 0.0

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        pairs, ridge = zip(table.dictionaries, probes, strict=True), self.recipe.ridge or 0.0
        return np.stack([own.collaborative_errors(block, ridge) for own, block in pairs])

    def similarities(self, errors: Floats) -> Floats:
        return np.arcsinh(errors**-0.5)

    def distances(self, similarities: Floats) -> Floats:
        return 1 / np.sinh(np.maximum(similarities, LEAST_ODDS))
