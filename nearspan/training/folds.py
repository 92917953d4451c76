"""Fit on part of a gallery and probe with the rest: unseen subjects as strangers, unseen samples as members."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, Mask, chunks, places
from nearspan.features.representations import describe_probes, descriptor_for
from nearspan.index.matcher import Fits, Matcher
from nearspan.index.model import Model
from nearspan.recipes import SUPERVISED, Recipe, enough_to_learn
from nearspan.training.subset import Study

# Folds of a small gallery are cheap, and more of them leave each more like the whole.
MANY_FOLDS, FEW_FOLDS = 5, 3
SMALL_GALLERY = 400  # samples
PROBES_AT_ONCE = 48
NOVELTY_PROBES = 64


class Fold(NamedTuple):
    enrolled: Mask
    probes: Mask


@dataclass(frozen=True)
class Trial:
    """One fold's probes against its enrolled subjects."""

    probes: Ints  # places in the study
    labels: Ints  # the subjects, one to a column of `fits`
    fits: Fits
    advantages: Floats  # for each stranger: how much better it fits the other strangers, enrolled, than the subjects


def learn(recipe: Recipe, study: Study, among: Mask) -> Model:
    """A model of these samples, in which neither a burst of near-copies nor a large subject outweighs the rest."""
    teachers = among & study.distinct
    needs_pairs = recipe.projection in SUPERVISED and not recipe.whitens(study.features.shape[-1])
    if needs_pairs and not enough_to_learn(recipe.projection, study.distinct_counts):
        teachers = among
    teachers = study.balanced(teachers)
    if teachers.all():
        return Model.learn(recipe, study.features, study.labels)
    return Model.learn(recipe, study.features[teachers], study.labels[teachers])


def stranger_folds(study: Study) -> list[Fold]:
    """Each subject is once a stranger to a model that has never seen it."""
    if study.subjects < 2:
        return []
    subject = np.unique(study.labels, return_inverse=True)[1]
    fold = np.random.default_rng(0).permutation(study.subjects)[subject] % _fold_count(study)
    probes = study.balanced(study.distinct)
    return [Fold(fold != f, probes & (fold == f)) for f in np.unique(fold)]


def member_folds(study: Study) -> list[Fold]:
    """Each sample of a subject with two or more distinct ones is held out once, and its near-copies with it."""
    subject = np.unique(study.labels, return_inverse=True)[1]
    fold = np.full(len(subject), -1)
    fold[study.distinct] = (places(subject[study.distinct]) + subject[study.distinct]) % _fold_count(study)
    fold = np.where(study.distinct_counts[subject] > 1, fold[study.originals], -1)
    return [Fold(fold != f, study.distinct & (fold == f)) for f in np.unique(fold[fold >= 0])]


def run_folds(
    recipe: Recipe, study: Study, inputs: Inputs, folds: list[Fold], progress: Callable[[float], None]
) -> list[Trial]:
    """Fit every fold, then send each probe through its folds as a request would: `inputs` are the study's own."""
    if not folds:
        return []
    if recipe.projection == "mnsmc_ratio" and (recipe.dims or 0) >= study.features.shape[-1]:
        # With every direction kept, rivals only put them in order, which changes no score.
        recipe = replace(recipe, neighbors=0)
    descriptor = descriptor_for(recipe)
    has_views = recipe.representation == "texture"
    if recipe.projection != "none" and not has_views:
        study = study.within_span()
    matchers, advantages = [], []
    for done, fold in enumerate(folds):
        model, enrolled = learn(recipe, study, fold.enrolled), np.flatnonzero(fold.enrolled)
        samples = model.space.project(study.features)
        matchers.append(Matcher.of(model, samples[enrolled], study.labels[enrolled], enrolled))
        advantages.append(_advantages(matchers[-1], samples, study.labels))
        progress(0.6 * (done + 1) / len(folds))
    results: list[list[Fits]] = [[] for _ in folds]
    probed = np.flatnonzero(np.any([fold.probes for fold in folds], axis=0))
    # Views are too large to keep for all probes and too slow to make for each fold, so the folds share each batch.
    for part in chunks(len(probed), PROBES_AT_ONCE if has_views else len(probed)):
        batch = probed[part]
        views = describe_probes(descriptor, inputs[batch]) if has_views else study.features[batch, :1]
        for fold, matcher, result in zip(folds, matchers, results, strict=True):
            if fold.probes[batch].any():
                result.append(matcher.compare(matcher.model.space.project(views[fold.probes[batch], None])))
        progress(0.6 + 0.4 * part.stop / len(probed))
    fits = [Fits(*map(np.concatenate, zip(*result, strict=True))) for result in results]
    return [
        Trial(np.flatnonzero(fold.probes), matchers[f].rows.labels, fits[f], advantages[f])
        for f, fold in enumerate(folds)
    ]


def _advantages(seen: Matcher, samples: Floats, labels: Ints) -> Floats:
    strangers = np.flatnonzero(~np.isin(labels, seen.rows.labels))
    learned = seen.model.recipe.projection != "none" and seen.model.classifier.judges_subjects_alone
    if not learned or len(np.unique(labels[strangers])) < 2:
        return np.empty(0)
    unseen = Matcher.of(seen.model, samples[strangers], labels[strangers], strangers)
    chosen = strangers[:: math.ceil(len(strangers) / NOVELTY_PROBES)]
    probes, others = samples[chosen, None, :1], labels[chosen, None] != unseen.rows.labels
    return unseen.compare(probes).coarse.mean(1, where=others) - seen.compare(probes).coarse.mean(1)


def _fold_count(study: Study) -> int:
    return MANY_FOLDS if len(study.labels) <= SMALL_GALLERY else FEW_FOLDS
