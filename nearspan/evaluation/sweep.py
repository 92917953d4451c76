"""A recipe trained for an evaluation: as it would be served, and at each of the swept dimensions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints
from nearspan.core.recipe import Recipe
from nearspan.features import Feature
from nearspan.index.fused import AnyIndex
from nearspan.index.index import Index
from nearspan.index.matcher import Matcher
from nearspan.index.offsets import COHORT_SAMPLES
from nearspan.recipes.pipeline import Looks, Pipeline, shortened
from nearspan.scoring.estimate import Evidence, estimate
from nearspan.scoring.impostors import ImpostorModel, Similarities
from nearspan.training.fused import train_fused
from nearspan.training.trainer import Progress, Training, stage

MOST_FEATURE_BYTES = 2**28
# The scores (probes, subjects) at a recipe's own dimensions, and each probe's best column at each swept one.
Matched = tuple[Floats, dict[int, Ints]]


@dataclass
class Probes:
    """A feature learns nothing, so where it fits in memory it is computed once for all the splits."""

    inputs: Inputs
    reused: bool
    _feature: Feature | None = None
    _described: Floats | None = None

    def project(self, rows: Ints, pipeline: Pipeline) -> Inputs:
        if self.reused and self._feature is not pipeline.feature:
            self._feature, self._described = pipeline.feature, None
            if len(self.inputs) * pipeline.feature.probes(self.inputs[:1]).nbytes <= MOST_FEATURE_BYTES:
                self._described = pipeline.feature.all_probes(self.inputs)
        if self._described is None:
            return pipeline.project_probes(self.inputs[rows])
        return pipeline.project(self._described[rows], Looks.of(pipeline.feature, self.inputs[rows]))


@dataclass(frozen=True)
class Fused:
    """Two matchers that answer as one. They are not swept."""

    index: AnyIndex

    @property
    def recipe(self) -> Recipe:
        return self.index.recipe

    def enroll_instead(self, inputs: Inputs, labels: Ints) -> None:
        """Keep what was learned, and replace all who are enrolled."""
        ids = self.index.largest_id + 1 + np.arange(len(labels))
        self.index.update(np.arange(ids[0]), ids, labels, self.index.project_samples(inputs))

    def match(self, probes: Probes, rows: Ints) -> Matched:
        return self.index.compare(probes.inputs[rows]).scores, {}


class Sweep:
    """One matcher with the most dimensions that are asked for, from which the others are cut.

    `index` has the recipe's own `dims` and a threshold, where strangers put that to the test.
    """

    def __init__(
        self, dims: int, sizes: list[int], widest: Matcher, index: Index | None, impostors: ImpostorModel
    ) -> None:
        self._dims, self._sizes, self._widest = dims, sizes, widest
        self.index, self._impostors = index, impostors
        self._cut()

    @property
    def recipe(self) -> Recipe:
        return self._own.pipeline.recipe

    def enroll_instead(self, inputs: Inputs, labels: Ints) -> None:
        """Keep what was learned, and replace all who are enrolled."""
        for matcher in {self._widest, self.index.matcher if self.index else self._widest}:
            ids = matcher.largest_id + 1 + np.arange(len(labels))
            matcher.update(np.arange(ids[0]), ids, labels, matcher.pipeline.project_samples(inputs))
        self._cut()

    def match(self, probes: Probes, rows: Ints) -> Matched:
        projected = probes.project(rows, self._widest.pipeline)
        fitted_apart = self.index and self._own is not self._widest
        own = _compared(self._own, probes.project(rows, self._own.pipeline) if fitted_apart else projected)
        swept = {size: own if one is self._own else _compared(one, projected) for size, one in self._swept.items()}
        return self._impostors.scores(own), {size: found.best.argmax(1) for size, found in swept.items()}

    def _cut(self) -> None:
        self._own = self.index.matcher if self.index else self._widest.truncated(self._dims)
        self._swept = {n: self._own if n == self._dims else self._widest.truncated(n) for n in self._sizes}


def _compared(matcher: Matcher, probes: Inputs) -> Similarities:
    return matcher.compare(shortened(probes, matcher.table.templates.shape[2])[:, None])


def fit(
    recipe: Recipe, inputs: Inputs, labels: Ints, dims: Sequence[int], calibrate: bool, progress: Progress
) -> Fused | Sweep:
    """Train once. Two matchers are always calibrated, since that is what puts their scores on one scale."""
    if recipe.fused_with:
        return Fused(train_fused(recipe, inputs, labels, progress=progress)[0])
    training = Training(recipe, inputs, labels, progress=stage(progress, 0, 0.5))
    index, recipe = training.calibrated(stage(progress, 0.5, 1)).index if calibrate else None, training.recipe
    sizes: list[int] = []
    if recipe.dims and recipe.pca_dims:
        projection, subjects = Pipeline(recipe).projection, len(np.unique(labels))
        most = projection.fitted_dims(recipe.pca_dims, recipe.pca_dims, subjects, len(labels))[1]
        sizes = sorted({min(size, most) for size in dims})
    if sizes and sizes[-1] > (recipe.dims or 0):
        training.recipe = replace(recipe, dims=sizes[-1])
    widest = index.matcher if index and training.recipe is recipe else training.matcher()
    impostors = index.impostors if index else _rough_model(widest.truncated(recipe.dims or 0), training)
    return Sweep(recipe.dims or 0, sizes, widest, index, impostors)


def _rough_model(matcher: Matcher, training: Training) -> ImpostorModel:
    """Puts probes' scores on one scale, for the rates that pool them. No threshold is drawn from it."""
    subset, columns = training.subset, np.unique(training.subset.labels)
    some = np.arange(0, len(subset.labels), math.ceil(len(subset.labels) / COHORT_SAMPLES))
    found = matcher.compare(matcher.pipeline.project(subset.features[some, :1], subset.looks.at(some))[:, None])
    at, owners = matcher.rows.find(columns), columns.searchsorted(subset.labels[some])
    strangers = np.where(owners[:, None] == np.arange(len(at)), np.nan, found.best[:, at])
    return estimate(matcher.pipeline.prior, Evidence(strangers, found.shared[:, at], owners, None))[0]
