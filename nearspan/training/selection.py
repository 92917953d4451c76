"""`auto` for vectors and for pictures of no known kind: the stages are chosen by cross-validation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from nearspan.arrays import Inputs
from nearspan.index.binary_codes import FEWEST_SKETCHED
from nearspan.recipes import FEWEST_SUBJECTS_TO_LEARN, RRC_RIDGE, Recipe, enough_to_learn
from nearspan.training.folds import member_folds, run_folds
from nearspan.training.subset import Study

RIDGES = (1.0, 0.1)
REGULARISERS = (1.0, 0.03)
MANY_SAMPLES = 30  # from so many a subject, a ridge span is the better first guess: 96.2% on USPS, against 95.2%
PCA_DIMS, DIMS, NEIGHBORS = 256, 200, 5
FEWEST_GAINED = 2  # held-out samples


def select(
    recipe: Recipe, study: Study, inputs: Inputs, samples: int, progress: Callable[[float], None]
) -> tuple[Recipe, Study]:
    """The first candidate, unless another makes clearly fewer errors, and the study in its representation.

    `inputs` are the study's, and the whole gallery has `samples`.
    """
    folds = member_folds(study)
    if study.subjects < 2 or not folds:
        return recipe, study
    candidates = list(_candidates(recipe, study, samples))
    studies, errors = {recipe.representation: study}, []
    for done, candidate in enumerate(candidates):
        if candidate.representation not in studies:
            studies[candidate.representation] = study.described(candidate, inputs)
        trials = run_folds(candidate, studies[candidate.representation], inputs, folds, lambda share: None)
        errors.append(sum(int((t.labels[t.fits.best.argmax(1)] != study.labels[t.probes]).sum()) for t in trials))
        progress((done + 1) / len(candidates))
        if min(errors) < FEWEST_GAINED:
            break
    gained = errors[0] - min(errors)
    best = candidates[int(np.argmin(errors)) if gained >= max(FEWEST_GAINED, math.sqrt(errors[0]) / 2) else 0]
    return best, studies[best.representation]


def _candidates(recipe: Recipe, study: Study, samples: int) -> Iterator[Recipe]:
    """Plain ones first."""
    counts, length = study.distinct_counts, study.features.shape[-1]
    classifiers = [replace(recipe, classifier="nn", ridge=None)]
    # Only the nearest neighbour has a search that is faster than a scan.
    if recipe.size or samples < FEWEST_SKETCHED:
        spans = [replace(recipe, classifier="rrc", ridge=ridge) for ridge in RIDGES]
        classifiers = spans + classifiers if np.median(counts) >= MANY_SAMPLES else classifiers + spans
    yield from classifiers
    if recipe.size:
        yield from (replace(plain, representation="pixels", centre=False) for plain in classifiers)
    else:
        yield from (replace(plain, standardize=True) for plain in classifiers if plain.ridge != RIDGES[0])
        if len(counts) >= FEWEST_SUBJECTS_TO_LEARN:
            yield from (replace(plain, centre=True) for plain in classifiers if plain.ridge != RIDGES[-1])
    if enough_to_learn("mnsmc_ratio", counts):
        pca_dims = min(PCA_DIMS, length, int(counts.sum()))
        learned = replace(
            recipe,
            projection="mnsmc_ratio",
            centre=True,
            pca_dims=pca_dims,
            dims=min(DIMS, pca_dims),
            neighbors=NEIGHBORS,
        )
        if recipe.size or samples < FEWEST_SKETCHED:
            yield replace(learned, classifier="rrc", ridge=RRC_RIDGE, regulariser=REGULARISERS[0])
        yield from (replace(learned, classifier="nn", ridge=RIDGES[0], regulariser=value) for value in REGULARISERS)
