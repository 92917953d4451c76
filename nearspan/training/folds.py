"""Fit on part of a gallery and probe with the rest: unseen subjects as impostors, unseen samples as genuine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, Mask, chunks, places
from nearspan.core.recipe import Recipe
from nearspan.index.anchoring import clear_samples
from nearspan.index.matcher import Learned, Matcher
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.estimate import Evidence
from nearspan.scoring.impostors import Similarities
from nearspan.training.subset import TrainingSubset

# Folds of a small gallery are cheap, and more of them leave each more like the whole.
MANY_FOLDS, FEW_FOLDS = 5, 3
SMALL_GALLERY = 400  # samples
PROBES_AT_ONCE = 48
NO_PROBES = np.empty(0, np.int64)


class Fold(NamedTuple):
    enrolled: Mask
    probes: Mask


@dataclass(frozen=True)
class Trial:
    """One fold's probes against its enrolled subjects."""

    probes: Ints  # places in the subset
    labels: Ints  # the subjects, one to a column of `similarities`
    similarities: Similarities
    advantages: list[float]  # for each stranger: how much nearer the other impostors, enrolled, are than the subjects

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
        return Learned.of(pipeline, subset.features, subset.looks.appearances, subset.labels)
    return Learned.of(pipeline, subset.features[teachers], subset.looks.appearances[teachers], subset.labels[teachers])


def impostor_folds(recipe: Recipe, subset: TrainingSubset) -> list[Fold]:
    """Each subject is once a stranger to a model that has never seen it.

    Poor samples stay out. The allowance for their flaws is cautious, and would lower the bar if it were measured.
    """
    if subset.subjects < 2:
        return []
    _, subject, counts = np.unique(subset.labels, return_inverse=True, return_counts=True)
    clear = clear_samples(Pipeline(recipe).classifier, subset.looks.flaws[subset.originals], counts)
    fold = np.random.default_rng(0).permutation(subset.subjects)[subject] % _fold_count(subset)
    probes = subset.balanced(subset.distinct & clear)
    return [Fold(clear & (fold != f), probes & (fold == f)) for f in np.unique(fold)]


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
    feature, describes_again = pipeline.feature, pipeline.feature.has_views
    recipes = [_within(recipe, subset, fold) for fold in folds]
    if pipeline.projection.projects and not describes_again:
        subset = subset.within_span()
    # Without a space to learn, no fold knows its probes any better for having the whole gallery's offsets.
    whole = None if pipeline.has_learning else learn(recipe, subset, np.ones(len(subset.labels), bool))
    matchers, newcomers = [], []
    for done, fold in enumerate(folds):
        learned, enrolled = whole or learn(recipes[done], subset, fold.enrolled), np.flatnonzero(fold.enrolled)
        samples = learned.pipeline.project(subset.features, subset.looks)
        matchers.append(Matcher.of(learned, samples[enrolled], subset.labels[enrolled], enrolled))
        newcomers.append(_newcomers(matchers[-1], samples, subset.labels))
        progress(0.6 * (done + 1) / len(folds))
    results: list[list[Similarities]] = [[] for _ in folds]
    advantages: list[list[float]] = [[] for _ in folds]
    probed = np.flatnonzero(np.any([fold.probes for fold in folds], axis=0))
    # Views are too large to keep for all probes and too slow to make for each fold, so the folds share each batch.
    for part in chunks(len(probed), PROBES_AT_ONCE if describes_again else len(probed)):
        batch = probed[part]
        views = feature.all_probes(inputs[batch]) if describes_again else subset.features[batch, :1]
        for fold, matcher, unseen, result, gained in zip(folds, matchers, newcomers, results, advantages, strict=True):
            if (chosen := fold.probes[batch]).any():
                probes = matcher.pipeline.project(views[chosen], subset.looks.at(batch[chosen]))
                result.append(matcher.compare(probes[:, None]))
                if unseen:
                    others = subset.labels[batch[chosen], None] != unseen.rows.labels
                    gained += [
                        *unseen.compare(probes[:, None]).cohort.mean(1, where=others) - result[-1].cohort.mean(1)
                    ]
        progress(0.6 + 0.4 * part.stop / len(probed))
    similarities = [Similarities(*map(np.concatenate, zip(*result, strict=True))) for result in results]
    return [
        Trial(np.flatnonzero(fold.probes), matchers[f].rows.labels, similarities[f], advantages[f])
        for f, fold in enumerate(folds)
    ]


def evidence(subset: TrainingSubset, impostors: list[Trial], genuine: list[Trial]) -> Evidence:
    """The folds' trials, as the impostor model takes them."""
    subjects, probes = np.unique(subset.labels), np.concatenate([NO_PROBES, *(trial.probes for trial in impostors)])
    strangers, done = np.full((2, len(probes), len(subjects)), np.nan, np.float32), 0
    for trial in impostors:
        found = trial.similarities.cohort, trial.similarities.cohort_shared
        strangers[:, done : (done := done + len(trial.probes)), subjects.searchsorted(trial.labels)] = found
    own = [trial.of_own(trial.similarities.best, subset.labels) for trial in genuine]
    owners = subjects.searchsorted(subset.labels[probes])
    return Evidence(strangers[0], strangers[1], owners, float(np.median(np.concatenate(own))) if own else None)


def _within(recipe: Recipe, subset: TrainingSubset, fold: Fold) -> Recipe:
    """With no more dimensions than the fold's samples fill. Strangers would hide in the others, and seem unlike."""
    if not recipe.pca_dims or not recipe.dims or Pipeline(recipe).projection.takes_whole(subset.features.shape[-1]):
        return recipe
    most = min(recipe.pca_dims, max(int(fold.enrolled.sum()) - recipe.centre, 1))
    return replace(recipe, pca_dims=most, dims=min(recipe.dims, most))


def _newcomers(seen: Matcher, samples: Inputs, labels: Ints) -> Matcher | None:
    """A fold's strangers, as if they were enrolled after its training. None where that would show nothing."""
    strangers = np.flatnonzero(~np.isin(labels, seen.rows.labels))
    can_differ = seen.pipeline.projection.projects and seen.pipeline.classifier.judges_subjects_alone
    if not can_differ or len(np.unique(labels[strangers])) < 2:
        return None
    return Matcher.of(seen.learned, samples[strangers], labels[strangers], strangers)


def _fold_count(subset: TrainingSubset) -> int:
    return MANY_FOLDS if len(subset.labels) <= SMALL_GALLERY else FEW_FOLDS
