"""A recipe's three stages, built, with what the projection has learned. Enrolments and deletions leave it as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from nearspan.classifiers import Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, Ints, chunks, records, unit
from nearspan.core.prior import Prior
from nearspan.core.recipe import Recipe
from nearspan.features import Embedding, Feature, Framing
from nearspan.features.appearance import FEWEST_SAMPLES, UsualAppearance
from nearspan.projections import Examples, Projection
from nearspan.projections.space import Space
from nearspan.recipes.kinds import MODALITIES

PRODUCTS_AT_ONCE = 2**21
NOTHING = records(blocks=np.empty((0, 1, 1, 1), "f"), flaws=np.empty((0, 0), "f"), oddness=np.empty((0, 0, 0), "f"))


class Looks(NamedTuple):
    """What inputs show besides who they are: see `Feature.appearance` and `Feature.flaws`."""

    appearances: Floats
    flaws: Floats

    @classmethod
    def of(cls, feature: Feature, inputs: Inputs) -> Self:
        return cls(feature.appearance(inputs), feature.flaws(inputs))

    def at(self, places: Inputs) -> "Looks":
        return Looks(self.appearances[places], self.flaws[places])


@dataclass(frozen=True)
class Pipeline:
    """Feature → projection → classifier. With no `space` it has learned nothing yet.

    A projected sample or probe is a record of "blocks" (copies or views, blocks, dims), "flaws" (any,) and "oddness"
    (blocks, cues). The last is empty unless the pipeline knows its gallery's `usual` appearance.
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

    @property
    def prior(self) -> Prior:
        """The feature's. An embedding's is counted in its encoder's own figures."""
        prior, figures = self.feature.prior, self.recipe.encoder_figures
        if not isinstance(self.feature, Embedding):
            return prior
        if figures is None or self.has_learning:
            return fitted.UNKNOWN._replace(lift=prior.lift, widening=prior.widening)
        return figures.counted(prior)

    @property
    def has_learning(self) -> bool:
        """Whether its space depends on who was in the gallery."""
        return self.projection.projects or self.recipe.centre or self.recipe.standardize

    def learned(self, features: Floats, labels: Ints) -> Self:
        """The same stages, fitted to features (n, copies, blocks, length)."""
        recipe, projection = self.recipe, self.projection
        if recipe.standardize:
            return replace(self, space=Space.standardising(features[:, 0]))
        if not self.has_learning:
            return replace(self, space=Space(ignored=self.feature.common))
        n, copies, blocks, length = features.shape
        common = self.feature.common if projection.takes_whole(length) and not recipe.centre else None
        x = Space(ignored=common).project(features.reshape(n * copies, blocks, length))
        mean = x.mean(0) if recipe.centre else None
        if not projection.projects:
            return replace(self, space=Space(mean))
        drifts = self.feature.drifts(x) if projection.whitens else None
        if mean is not None:
            x -= mean
        origins = np.repeat(np.arange(n), copies)
        ridge, least = self.classifier.span_ridge, self.feature.least_regulariser(len(x), length)
        examples = (
            Examples(x[:, b], labels[origins], origins, None if drifts is None else drifts[:, b], ridge, least)
            for b in range(blocks)
        )
        weights = np.stack([projection.learn(block) for block in examples])
        if common is not None:  # The weights then ignore them too, at no cost to a probe.
            weights -= common.mT @ (common @ weights)
        return replace(self, space=Space(mean, weights))

    def used_to(self, appearances: Floats) -> Self:
        """The same stages, in a gallery whose samples have these appearances."""
        notices = appearances.size and len(appearances) >= FEWEST_SAMPLES and self.classifier.judges_subjects_alone
        return replace(self, usual=UsualAppearance.of(appearances) if notices else None)

    def project(self, features: Floats, looks: Looks) -> Inputs:
        """Features (n, any, blocks, length) as records."""
        flaws, oddness = looks.flaws, np.empty((len(features), 0, 0), np.float32)
        if self.usual and self.feature.blocks:
            flaws = np.hstack([flaws, self.usual.softness(looks.appearances)])
            oddness = self.usual.oddness(looks.appearances, self.feature.blocks.cells)
        return records(blocks=self.space.project(features), flaws=flaws, oddness=oddness)

    def project_samples(self, inputs: Inputs) -> Inputs:
        if not len(inputs):
            return NOTHING
        return self.project(self.feature.all_samples(inputs), Looks.of(self.feature, inputs))

    def project_probes(self, inputs: Inputs) -> Inputs:
        feature = self.feature
        batches = (inputs[part] for part in chunks(len(inputs), feature.described_at_once))
        parts = [self.project(feature.probes(batch), Looks.of(feature, batch)) for batch in batches] or [NOTHING]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def similarities(self, table: TemplateTable, probes: Floats) -> Floats:
        """Of probes' blocks (n, views, blocks, dims) to each subject, at their best view: (n, subjects)."""
        return self.with_covers(table, probes)[0]

    def with_covers(self, table: TemplateTable, probes: Floats, oddness: Sequence[Floats] = ()) -> Floats:
        """(2, n, subjects): the similarities, and how much of each comes from blocks that strangers may share.

        `oddness` is the probes' and the subjects'.
        """
        (n, views, blocks, dims), feature, classifier = probes.shape, self.feature, self.classifier
        found = np.zeros((2, n, len(table.counts)), np.float32)
        for part in chunks(n, PRODUCTS_AT_ONCE // max(views * blocks * len(table.templates), 1)):
            errors = classifier.errors(table, probes[part].reshape(-1, blocks, dims).swapaxes(0, 1))
            errors = errors.reshape(blocks, part.stop - part.start, views, len(table.counts))
            if blocks == 1:
                found[0, part] = classifier.similarities(np.maximum(errors[0].min(1), feature.least_error))
                continue
            errors = errors.min(2, keepdims=True) if feature.blocks_move_alone else errors
            logs, weights = np.log(np.maximum(errors, feature.least_error)), feature.weights
            if doubted := feature.doubted_blocks:
                logs = np.maximum(logs, np.partition(logs, doubted, axis=0)[doubted])
            pooled = (logs.mean(0) if weights is None else np.tensordot(weights, logs, 1)).min(1)
            found[0, part] = classifier.similarities(np.exp(pooled))
            if oddness and feature.blocks:
                rest = feature.blocks.without_covers(logs[:, :, 0].transpose(1, 2, 0), oddness[0][part], oddness[1])
                found[1, part] = np.maximum(found[0, part] - classifier.similarities(np.exp(rest)), 0)
        return found

    def truncated(self, dims: int) -> Self:
        """The same with only the leading dimensions of its projection, as if it had been fitted so."""
        return replace(self, recipe=replace(self.recipe, dims=dims), space=self.space.truncated(dims))


def plain_view(projected: Inputs) -> Inputs:
    """Projected samples or probes with only their first copy or view, in which they can stand for each other."""
    return records(blocks=projected["blocks"][:, :1], flaws=projected["flaws"], oddness=projected["oddness"])


def shortened(projected: Inputs, dims: int) -> Inputs:
    """Projected samples or probes, as a pipeline that is `truncated` to so many dimensions gives them."""
    return records(blocks=unit(projected["blocks"][..., :dims]), flaws=projected["flaws"], oddness=projected["oddness"])


@lru_cache(maxsize=16)
def _shared_feature(sort: type[Feature], framing: Framing) -> Feature:
    """Shared between models, since a filter bank is larger than a small gallery's index and never changes."""
    return sort(framing)
