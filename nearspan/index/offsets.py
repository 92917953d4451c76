"""Cohort offsets: some subjects attract impostors, and that much is taken off every similarity to them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Ints, places, starts_of, unit
from nearspan.recipes.pipeline import Pipeline

COHORT_SAMPLES = 128


class Cohort(NamedTuple):
    """Projected samples (n, blocks, dims) of many subjects, which stand in for impostors."""

    samples: Floats
    labels: Ints

    def mean_similarities(self, pipeline: Pipeline, table: TemplateTable, labels: Ints) -> Floats:
        """To each of the table's subjects, who have these labels, of the samples that are not their own."""
        others = self.labels[:, None] != labels
        return (pipeline.similarities(table, self.samples[:, None]) * others).sum(0) / np.maximum(others.sum(0), 1)


class LateOffset(NamedTuple):
    """A projection pushes impostors away from the samples that it has seen, and not from those enrolled later."""

    seen: Ints  # ids
    advantage: float  # how much more similar an impostor is to a subject of unseen samples

    def of(self, ids: Ints, counts: Ints) -> Floats:
        """The advantage of each subject, given their rows' ids. The first unseen sample brings the most."""
        unseen = np.bincount(np.repeat(np.arange(len(counts)), counts), ~np.isin(ids, self.seen), len(counts))
        return self.advantage * np.sqrt(unseen / counts)


@dataclass(frozen=True)
class Offsets:
    """The ordinary-looking attract impostors, and so do those with many samples.

    With a `cohort`, that is measured for each subject. Without one it is `size_offset` × ln(samples), which leaves the
    published methods' answers on even galleries as they are.
    """

    cohort: Cohort | None = None
    size_offset: float = 0.0
    # Beyond so many samples, the size counts twice. Whitened blocks flatter a larger subject more than the gallery can
    # show: among subjects of two samples, one of seven took 3 points from the others on ORL, and one of twenty 5 on
    # Yale B. That goes on for a while after its span has all its directions.
    usual_size: float | None = None
    late: LateOffset | None = None

    @classmethod
    def learn(cls, pipeline: Pipeline, features: Floats, labels: Ints) -> Self:
        """From the features (n, copies, blocks, length) that the pipeline has learned from."""
        if not pipeline.classifier.judges_subjects_alone:
            return cls()
        chosen, recipe = np.argsort(places(labels), kind="stable")[:COHORT_SAMPLES], pipeline.recipe
        cohort = Cohort(np.ascontiguousarray(pipeline.space.project(features[chosen, 0])), labels[chosen])
        if recipe.centre and pipeline.feature.is_framed and not recipe.is_published:
            return cls(cohort)
        usual = float(np.median(np.unique(labels, return_counts=True)[1]))
        flattered = usual > 1 and features.shape[2] > 1 and pipeline.projection.takes_whole(features.shape[3])
        return cls(None, _measured_size_offset(pipeline, cohort, features, labels), usual if flattered else None)

    @property
    def nbytes(self) -> int:
        return self.cohort.samples.nbytes if self.cohort else 0

    def of(self, pipeline: Pipeline, table: TemplateTable, labels: Ints, ids: Ints, copies: int) -> Floats:
        """The offset of each of a packed table's subjects. `ids` are its rows', `copies` to a sample."""
        if self.cohort and len(labels):
            offsets = self.cohort.mean_similarities(pipeline, table, labels)
        else:
            samples = table.counts // copies
            beyond = np.minimum(samples, 2 * pipeline.recipe.directions) / (self.usual_size or np.inf)
            offsets = self.size_offset * (_log_size(pipeline, samples) + np.log(np.maximum(beyond, 1)))
        return (offsets + self.late.of(ids, table.counts) if self.late else offsets).astype(np.float32)

    def truncated(self, dims: int) -> Self:
        return replace(self, cohort=self.cohort and Cohort(unit(self.cohort.samples[..., :dims]), self.cohort.labels))


def _log_size(pipeline: Pipeline, samples: Ints) -> Floats:
    return np.log(np.minimum(samples, pipeline.recipe.directions) if pipeline.classifier.uses_spans else samples)


def _measured_size_offset(pipeline: Pipeline, cohort: Cohort, features: Floats, labels: Ints) -> float:
    """How much more similar the cohort is to whole subjects than to their first samples, per unit of ln(samples)."""
    subjects, counts = np.unique(labels, return_counts=True)
    subjects, counts = subjects[counts > 1][:COHORT_SAMPLES], counts[counts > 1][:COHORT_SAMPLES]
    if len(subjects) < 3:
        # Where it can be measured, it is about one spread. For a mean of an encoder's embeddings it is near zero, but
        # one camera's poor samples do attract its strangers.
        is_mean_embedding = pipeline.classifier.averages and pipeline.recipe.encoder_figures
        return pipeline.prior.spread / (2 if is_mean_embedding else 1)
    chosen = np.flatnonzero(np.isin(labels, subjects))
    samples = pipeline.space.project(features[chosen[np.argsort(labels[chosen], kind="stable")], 0])

    def against(samples: Floats, counts: Ints) -> Floats:
        table = TemplateTable(pipeline.classifier.templates(samples, counts, 1), counts)
        return cohort.mean_similarities(pipeline, table, subjects)

    gained = against(samples, counts) - against(samples[starts_of(counts)], np.ones_like(counts))
    return max(float(gained.sum() / _log_size(pipeline, counts).sum()), 0)
