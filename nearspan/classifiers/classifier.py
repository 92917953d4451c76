"""The last stage: how far probes are from each subject's samples."""

from typing import ClassVar

import numpy as np

from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Ints, starts_of
from nearspan.core.recipe import Recipe
from nearspan.core.stages import Stage

LEAST_ODDS = 1e-6


class Classifier(Stage):
    """Works on samples and probes of unit length. One that judges each subject alone needs only `subject_errors`."""

    field = "classifier"
    judges_subjects_alone: ClassVar[bool] = True  # whether one subject's error is the same whoever else is enrolled
    uses_spans: ClassVar[bool] = False  # whether its templates are other rows than the samples
    averages: ClassVar[bool] = False  # whether all of a subject's templates are the mean of their samples
    takes_nearest_sample: ClassVar[bool] = False  # which lets a large gallery be searched without a scan
    ridge_form: ClassVar[str | None] = None  # the classifier that takes over where this one needs a ridge

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @classmethod
    def usual_ridge(cls, preset: float | None) -> float | None:
        """Its λ where the caller gives none, given the preset's."""
        return None

    @property
    def span_ridge(self) -> float:
        """The λ with which MNSMC, learning for this classifier, rebuilds a sample from one subject."""
        return self.recipe.ridge or 0.0

    def templates(self, samples: Floats, counts: Ints, copies: int) -> Floats:
        """What probes are compared with, for samples (rows, blocks, dims) that lie subject after subject."""
        return samples

    def subject_flaws(self, flaws: Floats, counts: Ints) -> Floats:
        """Each subject's, from their samples' (rows, ...): the worst, since a probe may match that sample."""
        return np.maximum.reduceat(flaws, starts_of(counts))

    def subject_errors(self, samples: Floats, probes: Floats) -> Floats:
        """The squared error (n,), from 0 to 1, of probes (n, dims) against one subject's samples (count, dims)."""
        raise NotImplementedError

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        """Squared errors (blocks, n, subjects) of probes (blocks, n, dims)."""
        subjects = [table.templates[start : start + n] for start, n in zip(table.starts, table.counts, strict=True)]
        errors = [[self.subject_errors(own[:, b], block) for own in subjects] for b, block in enumerate(probes)]
        return np.array(errors, np.float32).mT

    def similarities(self, errors: Floats) -> Floats:
        """Fisher's transform, atanh, of the cosine that each squared error stands for.

        For close matches it is minus half the log error. For poor ones it spreads impostors nearly normally, where
        the log error would leave them a long tail.
        """
        errors = np.minimum(errors, 1)
        return np.log((1 + np.sqrt(1 - errors)) / np.sqrt(errors))

    def distances(self, similarities: Floats) -> Floats:
        """The inverse of `similarities`, as a length: the square root of the error."""
        return 1 / np.cosh(similarities)
