"""Fit on part of a gallery and probe with the rest: unseen subjects as impostors, unseen samples as genuine."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, Mask, chunks, places
from nearspan.core.recipe import Recipe
from nearspan.features import Pixels
from nearspan.index.matcher import Learned, Matcher
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.normalisation import Similarities
from nearspan.training.subset import TrainingSubset

# Folds of a small gallery are cheap, and more of them leave each more like the whole.
MANY_FOLDS, FEW_FOLDS = 5, 3
SMALL_GALLERY = 400  # samples
PROBES_AT_ONCE = 48
LATE_OFFSET_PROBES = 64
# Of the variance of impostors' similarities, the share between one person's samples: under this in a burst of Yale B or
# ORL, and 0.3 to 0.75 in their different pictures.
LEAST_VARIETY = 0.2


class Fold(NamedTuple):
    enrolled: Mask
    probes: Mask


@dataclass(frozen=True)
class Trial:
    """One fold's probes against its enrolled subjects."""

    probes: Ints  # places in the subset
    labels: Ints  # the subjects, one to a column of `similarities`
    similarities: Similarities
    advantages: Floats  # for each stranger: how much nearer the other impostors, enrolled, are than the subjects

    def of_own(self, values: Floats, labels: Ints) -> Floats:
        """Of values (probes, subjects), each genuine probe's for its own subject. `labels` are the subset's."""
        return values[np.arange(len(self.probes)), np.searchsorted(self.labels, labels[self.probes])]


def learn(recipe: Recipe, subset: TrainingSubset, among: Mask) -> Learned:
    """Learn from these samples, so that neither a burst of near-copies nor a large subject outweighs the rest."""
    pipeline, teachers = Pipeline(recipe), among & subset.distinct
    projection = pipeline.projection
    needs_pairs = projection.is_supervised and not projection.takes_whole(subset.features.shape[-1])
    if needs_pairs and not projection.has_enough(subset.distinct_counts):
        teachers = among
    teachers = subset.balanced(teachers)
    if teachers.all():
        return Learned.of(pipeline, subset.features, subset.appearances, subset.labels)
    return Learned.of(pipeline, subset.features[teachers], subset.appearances[teachers], subset.labels[teachers])


def impostor_folds(subset: TrainingSubset) -> list[Fold]:
    """Each subject is once a stranger to a model that has never seen it."""
    if subset.subjects < 2:
        return []
    subject = np.unique(subset.labels, return_inverse=True)[1]
    fold = np.random.default_rng(0).permutation(subset.subjects)[subject] % _fold_count(subset)
    probes = subset.balanced(subset.distinct)
    return [Fold(fold != f, probes & (fold == f)) for f in np.unique(fold)]


def genuine_folds(subset: TrainingSubset) -> list[Fold]:
    """Each sample of a subject with two or more distinct ones is held out once, and its near-copies with it."""
    subject = np.unique(subset.labels, return_inverse=True)[1]
    fold = np.full(len(subject), -1)
    fold[subset.distinct] = (places(subject[subset.distinct]) + subject[subset.distinct]) % _fold_count(subset)
    fold = np.where(subset.distinct_counts[subject] > 1, fold[subset.originals], -1)
    return [Fold(fold != f, subset.distinct & (fold == f)) for f in np.unique(fold[fold >= 0])]


def run_folds(
    recipe: Recipe, subset: TrainingSubset, inputs: Inputs, folds: list[Fold], progress: Callable[[float], None]
) -> list[Trial]:
    """Fit every fold, then send each probe through its folds as a request would: `inputs` are the subset's own."""
    if not folds:
        return []
    pipeline = Pipeline(recipe)
    if pipeline.projection.whitens and (recipe.dims or 0) >= subset.features.shape[-1]:
        # With every direction kept, rivals only put them in order, which changes no score.
        recipe = replace(recipe, neighbors=0)
    feature, describes_again = pipeline.feature, pipeline.feature.has_views or pipeline.feature.probes_differ
    if pipeline.projection.projects and not describes_again:
        subset = subset.within_span()
    matchers, advantages = [], []
    for done, fold in enumerate(folds):
        learned, enrolled = learn(recipe, subset, fold.enrolled), np.flatnonzero(fold.enrolled)
        samples = learned.pipeline.project(subset.features, subset.appearances)
        matchers.append(Matcher.of(learned, samples[enrolled], subset.labels[enrolled], enrolled))
        advantages.append(_advantages(matchers[-1], samples, subset.labels))
        progress(0.6 * (done + 1) / len(folds))
    results: list[list[Similarities]] = [[] for _ in folds]
    probed = np.flatnonzero(np.any([fold.probes for fold in folds], axis=0))
    # Views are too large to keep for all probes and too slow to make for each fold, so the folds share each batch.
    for part in chunks(len(probed), PROBES_AT_ONCE if describes_again else len(probed)):
        batch = probed[part]
        views = feature.all_probes(inputs[batch]) if describes_again else subset.features[batch, :1]
        for fold, matcher, result in zip(folds, matchers, results, strict=True):
            if (chosen := fold.probes[batch]).any():
                probes = matcher.pipeline.project(views[chosen], subset.appearances[batch[chosen]])
                result.append(matcher.compare(probes[:, None]))
        progress(0.6 + 0.4 * part.stop / len(probed))
    similarities = [Similarities(*map(np.concatenate, zip(*result, strict=True))) for result in results]
    return [
        Trial(np.flatnonzero(fold.probes), matchers[f].rows.labels, similarities[f], advantages[f])
        for f, fold in enumerate(folds)
    ]


def shows_one_moment(recipe: Recipe, subset: TrainingSubset, impostors: list[Trial]) -> bool:
    """Whether a subject's samples are so alike that, as strangers, they tell little more than one of them would."""
    # Projected pixels vary little within any subject, but they show near-copies plainly.
    if np.median(subset.distinct_counts) == 1 or recipe.representation == Pixels.name:
        return bool(subset.distinct.mean() <= 0.5)
    within = total = 0.0
    for trial in impostors:
        scores = trial.similarities.coarse - trial.similarities.coarse.mean(1, keepdims=True)
        labels = subset.labels[trial.probes]
        for own in np.split(scores, np.flatnonzero(np.diff(labels)) + 1):
            if len(own) > 1:
                within, total = within + len(own) * float(own.var(0, ddof=1).sum()), total + float(np.square(own).sum())
    return within < LEAST_VARIETY * total


def _advantages(seen: Matcher, samples: Floats, labels: Ints) -> Floats:
    strangers = np.flatnonzero(~np.isin(labels, seen.rows.labels))
    can_differ = seen.pipeline.projection.projects and seen.pipeline.classifier.judges_subjects_alone
    if not can_differ or len(np.unique(labels[strangers])) < 2:
        return np.empty(0)
    unseen = Matcher.of(seen.learned, samples[strangers], labels[strangers], strangers)
    chosen = strangers[:: math.ceil(len(strangers) / LATE_OFFSET_PROBES)]
    probes, others = samples[chosen, None, :1], labels[chosen, None] != unseen.rows.labels
    return unseen.compare(probes).coarse.mean(1, where=others) - seen.compare(probes).coarse.mean(1)


def _fold_count(subset: TrainingSubset) -> int:
    return MANY_FOLDS if len(subset.labels) <= SMALL_GALLERY else FEW_FOLDS
