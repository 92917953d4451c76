"""A recipe's three stages, built, with what the projection has learned. Enrolments and deletions leave it as it is."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks, unit
from nearspan.classifiers import Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.features import Feature, Framing
from nearspan.modalities import MODALITIES
from nearspan.projections import Examples, Projection
from nearspan.projections.space import Space
from nearspan.recipes import Recipe

PRODUCTS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Pipeline:
    """Feature → projection → classifier. With no `space` it has learned nothing yet."""

    recipe: Recipe
    space: Space = field(default_factory=Space)

    @cached_property
    def feature(self) -> Feature:
        recipe = self.recipe
        sort: Any = MODALITIES[recipe.kind].feature_named(recipe.representation)
        return _shared_feature(sort, Framing(recipe.size, recipe.equalize, recipe.rank))

    @cached_property
    def projection(self) -> Projection:
        return Projection.named(self.recipe.projection)(self.recipe)

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier.named(self.recipe.classifier)(self.recipe)

    def learned(self, features: Floats, labels: Ints) -> Self:
        """The same stages, fitted to features (n, copies, blocks, length)."""
        recipe, projection = self.recipe, self.projection
        if recipe.standardize:
            return replace(self, space=Space.standardising(features[:, 0]))
        if not recipe.centre and not projection.projects:
            return replace(self, space=Space())
        n, copies, blocks, length = features.shape
        x = unit(features.reshape(n * copies, blocks, length))
        mean = x.mean(0) if recipe.centre else None
        if not projection.projects:
            return replace(self, space=Space(mean))
        drifts = self.feature.drifts(x) if projection.whitens else None
        if mean is not None:
            x -= mean
        origins = np.repeat(np.arange(n), copies)
        ridge, least = self.classifier.span_ridge, self.feature.least_regulariser(len(x), length)
        weights = [
            projection.learn(
                Examples(x[:, b], labels[origins], origins, None if drifts is None else drifts[:, b], ridge, least)
            )
            for b in range(blocks)
        ]
        return replace(self, space=Space(mean, np.stack(weights)))

    def project_samples(self, inputs: Inputs) -> Floats:
        """(n, copies, blocks, dims)."""
        if not len(inputs):
            return np.empty((0, 1, 1, 1), np.float32)
        return self.space.project(self.feature.all_samples(inputs))

    def project_probes(self, inputs: Inputs) -> Floats:
        """(n, views, blocks, dims)."""
        feature = self.feature
        parts = [self.space.project(feature.probes(inputs[p])) for p in chunks(len(inputs), feature.described_at_once)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def similarities(self, table: TemplateTable, probes: Floats) -> Floats:
        """Of projected probes (n, views, blocks, dims) to each subject, at their best view: (n, subjects)."""
        n, views, blocks, dims = probes.shape
        feature, classifier = self.feature, self.classifier
        pooled = np.empty((n, len(table.counts)), np.float32)
        for part in chunks(n, PRODUCTS_AT_ONCE // max(views * blocks * len(table.templates), 1)):
            errors = classifier.errors(table, probes[part].reshape(-1, blocks, dims).swapaxes(0, 1))
            errors = errors.reshape(blocks, -1, views, len(table.counts))
            if blocks == 1:
                pooled[part] = np.maximum(errors[0].min(1), feature.least_error)
                continue
            if feature.blocks_move_alone:
                errors = errors.min(2, keepdims=True)
            logs, weights = np.log(np.maximum(errors, feature.least_error)), feature.weights
            pooled[part] = np.exp((logs.mean(0) if weights is None else np.tensordot(weights, logs, 1)).min(1))
        return classifier.similarities(pooled)

    def truncated(self, dims: int) -> Self:
        """The same with only the leading dimensions of its projection, as if it had been fitted so."""
        return replace(self, recipe=replace(self.recipe, dims=dims), space=self.space.truncated(dims))


@lru_cache(maxsize=16)
def _shared_feature(sort: type[Feature], framing: Framing) -> Feature:
    """Shared between models, since a filter bank is larger than a small gallery's index and never changes."""
    return sort(framing)
