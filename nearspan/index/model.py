"""All that training fixes. Enrolments and deletions leave it as it is."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks, places, starts_of
from nearspan.classifiers.subspaces import Classifier, Table
from nearspan.features.descriptor import Descriptor
from nearspan.features.representations import describe, descriptor_for
from nearspan.projections.space import Space
from nearspan.recipes import Recipe

PRODUCTS_AT_ONCE = 2**21
COHORT_SAMPLES = 128
USUAL_CROWDING = 0.08  # pixels of ORL, knuckles and USPS


class Cohort(NamedTuple):
    """Projected samples (n, blocks, dims) of many subjects, which stand in for impostors."""

    samples: Floats
    labels: Ints


class Novelty(NamedTuple):
    """A projection pushes strangers away from the samples that it has seen, and not from those enrolled later."""

    seen: Ints  # ids
    advantage: float  # how much better a stranger fits a subject of unseen samples

    def of(self, ids: Ints, counts: Ints) -> Floats:
        """The advantage of each subject, given their rows' ids. The first unseen sample brings the most."""
        unseen = np.bincount(np.repeat(np.arange(len(counts)), counts), ~np.isin(ids, self.seen), len(counts))
        return self.advantage * np.sqrt(unseen / counts)


@dataclass(frozen=True)
class Model:
    """A recipe with what was learned for it.

    Some subjects attract impostors: the ordinary-looking, and those with many samples. With a `cohort`, that is
    measured for each. Without one it is `crowding` × ln(samples), which leaves the published methods' answers on even
    galleries as they are.
    """

    recipe: Recipe
    descriptor: Descriptor
    space: Space
    cohort: Cohort | None = None
    crowding: float = 0.0
    planes: Floats | None = None  # that sketch the samples of a very large gallery
    novelty: Novelty | None = None
    # Beyond so many samples, crowding counts twice. Whitened blocks flatter a larger subject more than the gallery can
    # show: among subjects of two samples, one of seven took 3 points from the others on ORL, and one of twenty 5 on
    # Yale B. Counted twice, neither takes half a point, or loses any of its own.
    usual_size: float | None = None

    @classmethod
    def learn(cls, recipe: Recipe, features: Floats, labels: Ints) -> Self:
        """Learn from features (n, copies, blocks, length) of a balanced and bounded set of samples."""
        descriptor = descriptor_for(recipe)
        model = cls(recipe, descriptor, Space.learn(recipe, features, labels, descriptor))
        if not model.classifier.judges_subjects_alone:
            return model
        chosen = np.argsort(places(labels), kind="stable")[:COHORT_SAMPLES]
        cohort = Cohort(np.ascontiguousarray(model.space.project(features[chosen, 0])), labels[chosen])
        if recipe.method == "auto" and recipe.size and recipe.centre:
            return replace(model, cohort=cohort)
        usual = float(np.median(np.unique(labels, return_counts=True)[1]))
        flattered = usual > 1 and features.shape[2] > 1 and recipe.whitens(features.shape[3])
        crowding = model._measured_crowding(cohort, features, labels)
        return replace(model, crowding=crowding, usual_size=usual if flattered else None)

    @property
    def classifier(self) -> Classifier:
        return Classifier(self.recipe)

    def embed(self, inputs: Inputs) -> Floats:
        """Describe and project samples: (n, copies, blocks, dims)."""
        if not len(inputs):
            return np.empty((0, 1, 1, 1), np.float32)
        return self.space.project(describe(self.descriptor, inputs))

    def fit(self, table: Table, probes: Floats) -> Floats:
        """How well probes (n, views, blocks, dims) fit each subject, at their best view: (n, subjects)."""
        n, views, blocks, dims = probes.shape
        descriptor, classifier = self.descriptor, self.classifier
        fused = np.empty((n, len(table.counts)), np.float32)
        for part in chunks(n, PRODUCTS_AT_ONCE // max(views * blocks * len(table.templates), 1)):
            errors = classifier.errors(table, probes[part].reshape(-1, blocks, dims).swapaxes(0, 1))
            errors = errors.reshape(blocks, -1, views, len(table.counts))
            if blocks == 1:
                fused[part] = np.maximum(errors[0].min(1), descriptor.least_error)
                continue
            if descriptor.blocks_move_alone:
                errors = errors.min(2, keepdims=True)
            logs, weights = np.log(np.maximum(errors, descriptor.least_error)), descriptor.weights
            fused[part] = np.exp((logs.mean(0) if weights is None else np.tensordot(weights, logs, 1)).min(1))
        return classifier.fits(fused)

    def attractions(self, table: Table, labels: Ints, samples: Ints) -> Floats:
        """What to take off every fit to each of these subjects, who have so many samples."""
        if self.cohort is None or not len(labels):
            size = self._log_size(samples)
            return self.crowding * (size + np.maximum(size - np.log(self.usual_size or np.inf), 0))
        others = self.cohort.labels[:, None] != labels
        return (self.fit(table, self.cohort.samples[:, None]) * others).sum(0) / np.maximum(others.sum(0), 1)

    def _log_size(self, samples: Ints) -> Floats:
        return np.log(np.minimum(samples, self.recipe.directions) if self.classifier.uses_spans else samples)

    def _measured_crowding(self, cohort: Cohort, features: Floats, labels: Ints) -> float:
        """How much better the cohort fits whole subjects than their first samples, for each unit of ln(samples)."""
        subjects, counts = np.unique(labels, return_counts=True)
        subjects, counts = subjects[counts > 1][:COHORT_SAMPLES], counts[counts > 1][:COHORT_SAMPLES]
        if len(subjects) < 3:
            return self.descriptor.prior.crowding if self.descriptor.prior else USUAL_CROWDING
        chosen = np.flatnonzero(np.isin(labels, subjects))
        samples = self.space.project(features[chosen[np.argsort(labels[chosen], kind="stable")], 0])
        measure, starts, ones = replace(self, cohort=cohort), starts_of(counts), np.ones_like(counts)
        whole = measure.attractions(
            Table(self.classifier.templates(samples, counts, 1), starts, counts), subjects, counts
        )
        first = Table(self.classifier.templates(samples[starts], ones, 1), starts_of(ones), ones)
        return max(float((whole - measure.attractions(first, subjects, ones)).sum() / self._log_size(counts).sum()), 0)
