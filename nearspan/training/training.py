"""From a recipe and a gallery's samples to a calibrated index and a report on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks
from nearspan.errors import NotEnoughSamples
from nearspan.features.representations import describe, descriptor_for
from nearspan.index.binary_codes import FEWEST_SKETCHED, hyperplanes
from nearspan.index.index import Index
from nearspan.index.matcher import Matcher
from nearspan.index.model import COHORT_SAMPLES, Model, Novelty
from nearspan.index.rows import with_room
from nearspan.recipes import FEWEST_SUBJECTS_TO_LEARN, Recipe, span_limit
from nearspan.scoring.calibration import Calibration
from nearspan.scoring.priors import small_gallery_calibration
from nearspan.training.folds import Trial, learn, member_folds, run_folds, stranger_folds
from nearspan.training.quality import Quality, assess
from nearspan.training.selection import select
from nearspan.training.subset import Study, bounded_subset

FEATURES_AT_ONCE = 2**21
# The advantage is measured on the plain view. On ORL and Yale B, the best of all views has this much more.
ADVANTAGE_MARGIN = 1.4


@dataclass(frozen=True)
class Trained:
    index: Index
    quality: Quality


def train(
    recipe: Recipe,
    inputs: Inputs,
    labels: Ints,
    ids: Ints | None = None,
    progress: Callable[[float], None] | None = None,
) -> Trained:
    """Learn, calibrate and cross-validate on a bounded part of the gallery, and index all of it.

    `inputs` are uint8 pictures (n, height, width) of the recipe's size, or float32 vectors (n, length). `labels` and
    `ids` are any non-negative integers. `progress` hears shares from 0 to 1, and may raise to stop the work.
    """
    report = progress or (lambda share: None)
    labels, ids = _numbered(labels, ids)
    studied = bounded_subset(labels, ids)
    share = 0.95 * len(studied) / (len(studied) + len(labels) / 10)
    study = Study.of(features_of(recipe, inputs[studied]), labels[studied], recipe.size is not None)
    recipe, study = _settled(recipe, study, inputs[studied], len(labels), lambda done: report(0.5 * share * done))
    start = 0.5 * share * recipe.cross_validated
    outside, inside = stranger_folds(study), member_folds(study)
    trials = run_folds(
        recipe, study, inputs[studied], outside + inside, lambda done: report(start + (share - start) * done)
    )
    strangers, members = trials[: len(outside)], trials[len(outside) :]
    model = learn(recipe, study, np.ones(len(studied), bool))
    model = replace(model, novelty=_novelty(strangers, ids[studied]))
    if study.subjects >= FEWEST_SUBJECTS_TO_LEARN:
        calibration = Calibration.from_strangers([trial.fits for trial in strangers], study.subjects)
    else:
        calibration = small_gallery_calibration(model, study, strangers, members)
    if len(studied) == len(labels):
        matcher = Matcher.of(model, model.space.project(study.features), study.labels, ids[studied])
    else:
        matcher = _index_all(model, inputs, labels, ids, lambda done: report(share + (1 - share) * done))
    index = Index(matcher, calibration)
    report(1.0)
    return Trained(index, assess(index, study, ids[studied], members))


def features_of(recipe: Recipe, inputs: Inputs) -> Floats:
    """The recipe's representation of samples, one row to an input. Nothing in it is learned."""
    return describe(descriptor_for(recipe), inputs)


def fit(recipe: Recipe, features: Floats, labels: Ints, ids: Ints | None = None) -> Index:
    """The same model as `train` gives, from `features_of` the samples and without the folds.

    It ranks alike. Its scores are scaled by its own samples, and its threshold is not to be trusted.
    """
    labels, ids = _numbered(labels, ids)
    studied = bounded_subset(labels, ids)
    study = Study.of(features[studied], labels[studied], recipe.size is not None)
    model = learn(_without_bursts(recipe, study), study, np.ones(len(studied), bool))
    samples = model.space.project(features)
    matcher = Matcher.of(model, samples, labels, ids)
    if study.subjects < FEWEST_SUBJECTS_TO_LEARN:
        return Index(matcher, small_gallery_calibration(model, study, [], []))
    some = studied[:: math.ceil(len(studied) / COHORT_SAMPLES)]
    return Index(matcher, Calibration.from_moments([matcher.compare(samples[some, None, :1])]))


def _numbered(labels: Ints, ids: Ints | None) -> tuple[Ints, Ints]:
    if not len(labels):
        raise NotEnoughSamples("The gallery has no samples. Enrol at least one, then train.")
    return np.asarray(labels, np.int64), np.arange(len(labels)) if ids is None else np.asarray(ids, np.int64)


def _settled(
    recipe: Recipe, study: Study, inputs: Inputs, samples: int, progress: Callable[[float], None]
) -> tuple[Recipe, Study]:
    """The recipe, with what only the samples themselves can decide."""
    recipe = _without_bursts(recipe, study)
    return select(recipe, study, inputs, samples, progress) if recipe.cross_validated else (recipe, study)


def _without_bursts(recipe: Recipe, study: Study) -> Recipe:
    return replace(recipe, directions=span_limit(recipe.kind, study.distinct_counts)) if study.has_bursts else recipe


def _novelty(strangers: list[Trial], seen: Ints) -> Novelty | None:
    advantages = [advantage for trial in strangers for advantage in trial.advantages]
    return Novelty(seen, ADVANTAGE_MARGIN * float(np.mean(advantages))) if sum(advantages) > 0 else None


def _index_all(model: Model, inputs: Inputs, labels: Ints, ids: Ints, progress: Callable[[float], None]) -> Matcher:
    """Embed batch by batch, straight into the index's rows: a large gallery's features would not fit in memory."""
    order = np.lexsort((ids, labels))
    copies, blocks, dims = model.embed(inputs[:1]).shape[1:]
    if model.recipe.size is None and model.recipe.classifier == "nn" and len(order) >= FEWEST_SKETCHED:
        model = replace(model, planes=hyperplanes(dims))
    rows = np.zeros((with_room(len(order) * copies), blocks, dims), np.float32)
    for part in chunks(len(order), FEATURES_AT_ONCE // model.descriptor.samples(inputs[:1]).size):
        rows[part.start * copies : part.stop * copies] = model.embed(inputs[order[part]]).reshape(-1, blocks, dims)
        progress(0.9 * part.stop / len(order))
    return Matcher.of_sorted(model, rows, labels[order], ids[order], copies)
