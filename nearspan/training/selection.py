"""`auto` for vectors and for pictures of no known kind: the stages are chosen by cross-validation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from nearspan.classifiers.subspaces import RRC_RIDGE
from nearspan.core.arrays import Inputs
from nearspan.core.recipe import FEWEST_SUBJECTS_TO_LEARN, Recipe
from nearspan.index.large import FEWEST_SHORTLISTED
from nearspan.projections import NearestSubspaceRatio
from nearspan.recipes.pipeline import Pipeline
from nearspan.training.folds import genuine_folds, run_folds
from nearspan.training.subset import TrainingSubset

RIDGES = (1.0, 0.1)
REGULARISERS = (1.0, 0.03)
MANY_SAMPLES = 30  # from so many a subject, a ridge span is the better first guess: 96.2% on USPS, against 95.2%
PCA_DIMS, DIMS, NEIGHBORS = 256, 200, 5
FEWEST_GAINED = 2  # held-out samples


def select(
    recipe: Recipe, subset: TrainingSubset, inputs: Inputs, samples: int, progress: Callable[[float], None]
) -> tuple[Recipe, TrainingSubset]:
    """The first candidate, unless another makes clearly fewer errors, and the subset in its representation.

    `inputs` are the subset's, and the whole gallery has `samples`.
    """
    folds = genuine_folds(subset)
    if subset.subjects < 2 or not folds:
        return recipe, subset
    candidates = list(_candidates(recipe, subset, samples))
    subsets, errors = {recipe.representation: subset}, []
    for done, candidate in enumerate(candidates):
        if candidate.representation not in subsets:
            subsets[candidate.representation] = subset.described(Pipeline(candidate).feature, inputs)
        trials = run_folds(candidate, subsets[candidate.representation], inputs, folds, lambda share: None)
        errors.append(
            sum(int((t.labels[t.similarities.best.argmax(1)] != subset.labels[t.probes]).sum()) for t in trials)
        )
        progress((done + 1) / len(candidates))
        if min(errors) < FEWEST_GAINED:
            break
    gained = errors[0] - min(errors)
    best = candidates[int(np.argmin(errors)) if gained >= max(FEWEST_GAINED, math.sqrt(errors[0]) / 2) else 0]
    return best, subsets[best.representation]


def _candidates(recipe: Recipe, subset: TrainingSubset, samples: int) -> Iterator[Recipe]:
    """Plain ones first."""
    counts, length = subset.distinct_counts, subset.features.shape[-1]
    classifiers = [replace(recipe, classifier="nn", ridge=None)]
    # Only the nearest neighbour has a search that is faster than a scan.
    if recipe.size or samples < FEWEST_SHORTLISTED:
        spans = [replace(recipe, classifier="rrc", ridge=ridge) for ridge in RIDGES]
        classifiers = spans + classifiers if np.median(counts) >= MANY_SAMPLES else classifiers + spans
    yield from classifiers
    if recipe.size:
        yield from (replace(plain, representation="pixels", centre=False) for plain in classifiers)
    else:
        yield from (replace(plain, standardize=True) for plain in classifiers if plain.ridge != RIDGES[0])
        if len(counts) >= FEWEST_SUBJECTS_TO_LEARN:
            yield from (replace(plain, centre=True) for plain in classifiers if plain.ridge != RIDGES[-1])
    if NearestSubspaceRatio.has_enough(counts):
        pca_dims = min(PCA_DIMS, length, int(counts.sum()))
        learned = replace(
            recipe,
            projection="mnsmc_ratio",
            centre=True,
            pca_dims=pca_dims,
            dims=min(DIMS, pca_dims),
            neighbors=NEIGHBORS,
        )
        if recipe.size or samples < FEWEST_SHORTLISTED:
            yield replace(learned, classifier="rrc", ridge=RRC_RIDGE, regulariser=REGULARISERS[0])
        yield from (replace(learned, classifier="nn", ridge=RIDGES[0], regulariser=value) for value in REGULARISERS)
