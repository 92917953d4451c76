"""How well a recipe recognises probes that it was not trained on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, Mask, chunks
from nearspan.evaluation.summary import Evaluation, ScoreCollector, impostor_share
from nearspan.features import Feature
from nearspan.index.index import Index
from nearspan.index.matcher import Matcher
from nearspan.pipeline import Pipeline
from nearspan.recipes import FEWEST_SUBJECTS_TO_LEARN, Recipe
from nearspan.scoring.normalisation import Normalisation
from nearspan.scoring.offsets import COHORT_SAMPLES
from nearspan.training.priors import small_gallery_calibration
from nearspan.training.training import Progress, Training, stage, unheard

SCORES_AT_ONCE = 2**21
PROBES_AT_ONCE = 256
MOST_FEATURE_BYTES = 2**28
FITTING_SHARE = 0.5


class Teachers(NamedTuple):
    """Other samples for the recipe to learn from. A label that an experiment has too is the same subject."""

    inputs: Inputs
    labels: Ints


class Experiment(NamedTuple):
    """Each row of `splits` (splits, n) marks the samples to enrol. The others are probes."""

    inputs: Inputs
    labels: Ints
    splits: Mask
    probes: Inputs | None = None  # what stands for each of `inputs` when it is a probe: a noisy copy, say
    teachers: Teachers | None = None  # None learns from each split's enrolled samples


def evaluate(
    recipe: Recipe,
    experiment: Experiment,
    dims: Sequence[int] = (),
    progress: Progress = unheard,
    keep: Callable[[Ints, Floats], None] | None = None,
) -> tuple[Evaluation, Inputs]:
    """Fit once for each split and match its probes. Returns the rates, and an array of `summary.TRIAL`s.

    `dims` are further dimensions to try, lowered to the most that the projection has. A probe whose subject is not
    enrolled is a stranger; where there are any, the model is calibrated too, and its threshold is put to the test.
    `keep` is shown every score: some probes' rows, and their scores against the enrolled subjects in sorted order.
    """
    inputs, labels, splits, noisy, teachers = experiment
    probes = _Probes(inputs if noisy is None else noisy, reused=len(splits) > 1)
    collector = ScoreCollector(labels, impostor_share(labels, splits))
    fitted = None
    for split, enrolled in enumerate(splits):
        rows, report = np.flatnonzero(~enrolled), stage(progress, split / len(splits), (split + 1) / len(splits))
        strangers = not np.isin(labels[rows], labels[enrolled]).all()
        if not (teachers and fitted):
            taught_by = teachers or Teachers(inputs[enrolled], labels[enrolled])
            fitted = _fit(recipe, *taught_by, dims, strangers, stage(report, 0, FITTING_SHARE))
        if teachers:
            fitted.enrol_instead(inputs[enrolled], labels[enrolled])
        sweep = fitted.sweep()
        subjects = sweep.own.rows.labels
        collector.begin(sweep.own.pipeline.recipe, len(subjects), fitted.index.threshold() if fitted.index else np.nan)
        for part in chunks(len(rows), min(PROBES_AT_ONCE, SCORES_AT_ONCE // len(subjects))):
            scores, answers = sweep.match(partial(probes.project, rows[part]))
            collector.add(split, rows[part], subjects, scores)
            if keep:
                keep(rows[part], scores)
            for size, columns in answers.items():
                hits = collector.hits.setdefault(size, np.zeros(len(splits)))
                hits[split] += np.sum(subjects[columns] == labels[rows[part]])
            report(FITTING_SHARE + (1 - FITTING_SHARE) * part.stop / len(rows))
    return collector.summary()


@dataclass
class _Probes:
    """A feature learns nothing, so where it fits in memory it is computed once for all the splits."""

    inputs: Inputs
    reused: bool
    _feature: Feature | None = None
    _described: Floats | None = None

    def project(self, rows: Ints, pipeline: Pipeline) -> Floats:
        if self.reused and self._feature is not pipeline.feature:
            self._feature, self._described = pipeline.feature, None
            if len(self.inputs) * pipeline.feature.probes(self.inputs[:1]).nbytes <= MOST_FEATURE_BYTES:
                self._described = pipeline.feature.all_probes(self.inputs)
        if self._described is None:
            return pipeline.project_probes(self.inputs[rows])
        return pipeline.project(self._described[rows], pipeline.feature.appearance(self.inputs[rows]))


@dataclass(frozen=True)
class _Sweep:
    """One split's matcher at the recipe's own dimensions, and at each swept one: all slices of the widest."""

    own: Matcher
    normalisation: Normalisation
    widest: Matcher
    own_is_a_slice: bool  # A calibrated one may have been fitted apart.
    swept: dict[int, Matcher]

    def match(self, project: Callable[[Pipeline], Floats]) -> tuple[Floats, dict[int, Ints]]:
        """The own matcher's scores (probes, subjects), and the best column at each swept dimension."""
        probes = project(self.widest.pipeline)

        def sliced(matcher: Matcher, probes: Floats) -> Floats:
            return matcher.pipeline.shortened(probes[:, None], matcher.table.templates.shape[2])

        own = self.own.compare(sliced(self.own, probes if self.own_is_a_slice else project(self.own.pipeline)))
        swept = {size: own if m is self.own else m.compare(sliced(m, probes)) for size, m in self.swept.items()}
        return self.normalisation.scores(own), {size: found.best.argmax(1) for size, found in swept.items()}


@dataclass(frozen=True)
class _Fitted:
    """What one training gives: a matcher with the most dimensions that are asked for, from which the others are cut."""

    dims: int  # the recipe's own; 0 with no projection
    sizes: list[int]  # the swept ones
    widest: Matcher
    index: Index | None  # at the own dimensions, with a threshold, where strangers put that to the test
    normalisation: Normalisation

    def enrol_instead(self, inputs: Inputs, labels: Ints) -> None:
        """Keep what was learned, and replace all who are enrolled."""
        for matcher in {self.widest, self.index.matcher if self.index else self.widest}:
            ids = matcher.largest_id + 1 + np.arange(len(labels))
            matcher.update(np.arange(ids[0]), ids, labels, matcher.pipeline.project_samples(inputs))

    def sweep(self) -> _Sweep:
        own = self.index.matcher if self.index else self.widest.truncated(self.dims)
        swept = {size: own if size == self.dims else self.widest.truncated(size) for size in self.sizes}
        return _Sweep(own, self.normalisation, self.widest, not self.index or own is self.widest, swept)


def _fit(
    recipe: Recipe, inputs: Inputs, labels: Ints, dims: Sequence[int], calibrate: bool, progress: Progress
) -> _Fitted:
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
    normalisation = index.normalisation if index else _own_normalisation(widest.truncated(recipe.dims or 0), training)
    return _Fitted(recipe.dims or 0, sizes, widest, index, normalisation)


def _own_normalisation(matcher: Matcher, training: Training) -> Normalisation:
    """Puts probes' scores on one scale, for the rates that pool them. No threshold is drawn from it."""
    subset = training.subset
    if subset.subjects < FEWEST_SUBJECTS_TO_LEARN:
        return small_gallery_calibration(matcher.pipeline, subset, [], [])[0]
    some = subset.features[:: math.ceil(len(subset.features) / COHORT_SAMPLES), None, :1]
    return Normalisation.measure([matcher.compare(matcher.pipeline.space.project(some))])
