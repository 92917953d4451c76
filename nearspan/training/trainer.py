"""From a recipe and a gallery's samples to a calibrated index and a report on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nearspan.core.arrays import Inputs, Ints
from nearspan.core.recipe import FEWEST_SUBJECTS_TO_LEARN, Recipe
from nearspan.errors import NotEnoughSamples
from nearspan.index.bulk_enrollment import enroll_all
from nearspan.index.index import Index
from nearspan.index.matcher import Matcher
from nearspan.index.offsets import LateOffset
from nearspan.recipes.pipeline import Pipeline
from nearspan.recipes.resolution import with_span_limit
from nearspan.scoring.estimate import Evidence, estimate
from nearspan.training.folds import Trial, evidence, genuine_folds, impostor_folds, learn, run_folds
from nearspan.training.priors import prior_for
from nearspan.training.quality import HeldOut, Quality, assess
from nearspan.training.selection import select
from nearspan.training.subset import TrainingSubset, bounded_subset

Progress = Callable[[float], None]  # Hears shares from 0 to 1, and may raise to stop the work.

SELECTION_SHARE = 0.45


def unheard(share: float) -> None:
    """The progress that nobody follows."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole from `start` to `end`."""
    return lambda share: progress(start + (end - start) * share)


@dataclass(frozen=True)
class Trained:
    index: Index
    quality: Quality
    learned_from: Ints  # the samples' ids. The index only holds the others.
    held_out: list[HeldOut]
    twins: int  # pairs of subjects that look like one person
    evidence: Evidence
    subset: TrainingSubset


def train(
    recipe: Recipe,
    inputs: Inputs,
    labels: Ints,
    ids: Ints | None = None,
    progress: Progress = unheard,
    *,
    overwrite: bool = False,
) -> Trained:
    """Learn, calibrate and cross-validate on a bounded part of the gallery, and index all of it.

    `inputs` are what the recipe's feature has prepared. `labels` and `ids` are any non-negative integers. With
    `overwrite`, the index may take the inputs' memory over.
    """
    start = SELECTION_SHARE * recipe.cross_validated
    training = Training(recipe, inputs, labels, ids, stage(progress, 0, start))
    training.overwrites_inputs = overwrite
    trained = training.calibrated(stage(progress, start, 1))
    progress(1.0)
    return trained


class Training:
    """One gallery's samples, with the recipe settled by what only they can show."""

    overwrites_inputs = False  # If it does, it can make one matcher only.

    def __init__(
        self, recipe: Recipe, inputs: Inputs, labels: Ints, ids: Ints | None = None, progress: Progress = unheard
    ) -> None:
        if not len(labels):
            raise NotEnoughSamples("The gallery has no samples. Enrol at least one, then train.")
        self._inputs, self._labels = inputs, np.asarray(labels, np.int64)
        self._ids = np.arange(len(labels)) if ids is None else np.asarray(ids, np.int64)
        chosen, feature = bounded_subset(self._labels, self._ids), Pipeline(recipe).feature
        self._chosen_inputs, self._chosen_ids = inputs[chosen], self._ids[chosen]
        subset = TrainingSubset.of(feature, self._chosen_inputs, self._labels[chosen])
        if subset.has_bursts:
            recipe = with_span_limit(recipe, subset.distinct_counts)
        if recipe.cross_validated:
            recipe, subset = select(recipe, subset, self._chosen_inputs, len(labels), progress)
        self.recipe, self.subset = recipe, subset

    def matcher(self, late: LateOffset | None = None, progress: Progress = unheard) -> Matcher:
        """Learn from the subset, and enrol the whole gallery. A matcher ranks subjects, and has no threshold."""
        subset = self.subset
        learned = learn(self.recipe, subset, np.ones(len(subset.labels), bool))
        learned = replace(learned, offsets=replace(learned.offsets, late=late))
        if len(subset.labels) < len(self._labels):
            return enroll_all(learned, self._inputs, self._labels, self._ids, progress, self.overwrites_inputs)
        samples = learned.pipeline.project(subset.features, subset.looks)
        return Matcher.of(learned, samples, subset.labels, self._chosen_ids)

    def calibrated(self, progress: Progress = unheard) -> Trained:
        """The matcher, with a threshold and a report from folds of the subset."""
        subset = self.subset
        folds_share = len(subset.labels) / (len(subset.labels) + len(self._labels) / 10)
        outside, inside = impostor_folds(self.recipe, subset), genuine_folds(subset)
        trials = run_folds(self.recipe, subset, self._chosen_inputs, outside + inside, stage(progress, 0, folds_share))
        impostors, genuine = trials[: len(outside)], trials[len(outside) :]
        matcher = self.matcher(
            _late_offset(impostors, self._chosen_ids, subset.subjects), stage(progress, folds_share, 1)
        )
        seen = evidence(subset, impostors, genuine)
        model, twins = estimate(prior_for(matcher.pipeline, subset.constant_similarity, seen), seen)
        index = Index(matcher, model)
        held_out = [HeldOut(trial.probes, trial.labels, model.scores(trial.similarities)) for trial in genuine]
        quality = assess(index, subset, self._chosen_ids, held_out, twins)
        return Trained(index, quality, self._chosen_ids, held_out, twins, seen, subset)


def outgrown(trained_subjects: int, trained_samples: int, subjects: int, samples: int) -> bool:
    """Whether a model trained on so many subjects and samples should be trained again for the present gallery.

    Steps are geometric, so all the retraining of a growing gallery costs a constant multiple of the last one.
    """
    crossed = trained_subjects < FEWEST_SUBJECTS_TO_LEARN <= subjects
    more_subjects = subjects >= max(1.2 * trained_subjects, trained_subjects + 2)
    return crossed or more_subjects or samples >= max(1.4 * trained_samples, trained_samples + 4)


def _late_offset(impostors: list[Trial], seen: Ints, subjects: int) -> LateOffset | None:
    """A projection fits each subject the less closely the more it has, and a fold has fewer than the gallery."""
    advantages = [advantage * len(trial.labels) / subjects for trial in impostors for advantage in trial.advantages]
    return LateOffset(seen, float(np.mean(advantages))) if sum(advantages) > 0 else None
