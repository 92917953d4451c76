"""A recipe's three stages, built, with what the projection has learned. Enrolments and deletions leave it as it is."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from nearspan.classifiers import Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Inputs, Ints, chunks, unit
from nearspan.core.recipe import Recipe
from nearspan.features import Feature, Framing
from nearspan.features.appearance import CUES, FEWEST_SAMPLES, UsualAppearance
from nearspan.projections import Examples, Projection
from nearspan.projections.space import Space
from nearspan.recipes.kinds import MODALITIES
from nearspan.scoring.shared_oddness import Discounts

PRODUCTS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Pipeline:
    """Feature → projection → classifier. With no `space` it has learned nothing yet.

    Where it knows its gallery's `usual` appearance, each projected block ends in a few values of oddness.
    """

    recipe: Recipe
    space: Space = field(default_factory=Space)
    usual: UsualAppearance | None = None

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

    def used_to(self, appearances: Floats) -> Self:
        """The same stages, in a gallery whose samples have these appearances."""
        notices = appearances.size and len(appearances) >= FEWEST_SAMPLES and self.classifier.judges_subjects_alone
        return replace(self, usual=UsualAppearance.of(appearances) if notices else None)

    def project(self, features: Floats, appearances: Floats) -> Floats:
        """Features (n, any, blocks, length), with their inputs' appearances: (n, any, blocks, dims)."""
        projected = self.space.project(features)
        if self.usual is None:
            return projected
        oddness = self.usual.oddness(appearances, self.feature.block_cells)[:, None]
        return np.concatenate([projected, np.broadcast_to(oddness, (*projected.shape[:-1], CUES))], axis=-1)

    def parts(self, projected: Floats) -> tuple[Floats, Floats | None]:
        """Projected blocks, and their oddness."""
        return (projected, None) if self.usual is None else (projected[..., :-CUES], projected[..., -CUES:])

    def shortened(self, projected: Floats, dims: int) -> Floats:
        """Projected blocks as `truncated(dims)` gives them."""
        blocks, oddness = self.parts(projected)
        blocks = unit(blocks[..., :dims])
        return blocks if oddness is None else np.concatenate([blocks, oddness], axis=-1)

    def project_samples(self, inputs: Inputs) -> Floats:
        """(n, copies, blocks, dims)."""
        if not len(inputs):
            return np.empty((0, 1, 1, 1), np.float32)
        return self.project(self.feature.all_samples(inputs), self.feature.appearance(inputs))

    def project_probes(self, inputs: Inputs) -> Floats:
        """(n, views, blocks, dims)."""
        feature = self.feature
        batches = (inputs[part] for part in chunks(len(inputs), feature.described_at_once))
        parts = [self.project(feature.probes(batch), feature.appearance(batch)) for batch in batches]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def similarities(self, table: TemplateTable, probes: Floats, offsets: Floats | None = None) -> Floats:
        """Of projected probes (n, views, blocks, dims) to each subject, at their best view: (n, subjects).

        Where they decide a match, give the subjects' `offsets`: what a pair shares by chance is then discounted.
        """
        n, views, blocks = probes.shape[:3]
        similarities = np.empty((n, len(table.counts)), np.float32)
        for part in chunks(n, PRODUCTS_AT_ONCE // max(views * blocks * len(table.templates), 1)):
            similarities[part] = self._similarities(table, probes[part], offsets)
        return similarities

    def _similarities(self, table: TemplateTable, probes: Floats, offsets: Floats | None) -> Floats:
        (n, views, blocks), dims = probes.shape[:3], table.templates.shape[2]
        feature, classifier, weights = self.feature, self.classifier, self.feature.weights
        errors = classifier.errors(table, probes[..., :dims].reshape(-1, blocks, dims).swapaxes(0, 1))
        errors = errors.reshape(blocks, n, views, len(table.counts))
        if blocks == 1:
            return classifier.similarities(np.maximum(errors[0].min(1), feature.least_error))
        if feature.blocks_move_alone:
            errors = errors.min(2, keepdims=True)
        logs = np.log(np.maximum(errors, feature.least_error))
        pooled = (logs.mean(0) if weights is None else np.tensordot(weights, logs, 1)).min(1)
        similarities = classifier.similarities(np.exp(pooled))
        if (
            offsets is None
            or weights is None
            or probes.shape[3] == dims
            or not similarities.size
            or table.oddness is None
        ):
            return similarities
        oddness = probes[:, 0, :, dims:], table.oddness
        discounts = Discounts.of(logs[:, :, 0], weights, feature.impostor_logs, oddness, classifier.similarities)
        return discounts.taken_off(similarities, offsets)

    def truncated(self, dims: int) -> Self:
        """The same with only the leading dimensions of its projection, as if it had been fitted so."""
        return replace(self, recipe=replace(self.recipe, dims=dims), space=self.space.truncated(dims))


@lru_cache(maxsize=16)
def _shared_feature(sort: type[Feature], framing: Framing) -> Feature:
    """Shared between models, since a filter bank is larger than a small gallery's index and never changes."""
    return sort(framing)
