"""A cautious calibration for a gallery with too few subjects to measure one on."""

import math
from dataclasses import replace

import numpy as np

from nearspan.arrays import Floats, unit
from nearspan.features import Prior
from nearspan.modalities import MODALITIES
from nearspan.pipeline import Pipeline
from nearspan.scoring.calibration import LONG_TAIL_LEVELS, Calibration
from nearspan.scoring.normalisation import Normalisation
from nearspan.training.folds import Trial
from nearspan.training.subset import TrainingSubset

MEAN_WEIGHT, FIXED_MEAN_WEIGHT = 2.0, 1e9
# For inputs of unknown origin. Measured on the pixels of ORL, Yale B, codes, knuckles and USPS: one stranger in a
# hundred fits a sample 0.35 to 0.6 better than a constant does.
UNKNOWN_SPREAD, UNKNOWN_TAIL = 0.16, 0.7
UNKNOWN_OWN_SHARE = 0.8
BLIND_SPREADS = 2.0  # more, where the gallery is one sample or one burst, and shows nothing at all


def small_gallery_calibration(
    pipeline: Pipeline, subset: TrainingSubset, impostors: list[Trial], genuine: list[Trial]
) -> tuple[Normalisation, Calibration]:
    """Start from the representation's prior, and let the little that the gallery shows only make it stricter."""
    prior = _prior(pipeline, subset)
    mean, spread = prior.mean, prior.spread
    if impostors:
        mean = max(mean, float(np.median(np.concatenate([trial.similarities.best.ravel() for trial in impostors]))))
    if impostors and min(len(trial.labels) for trial in impostors) > 2:
        spread = max(spread, Normalisation.measure([trial.similarities for trial in impostors]).spread)
    if genuine:
        own = float(np.median(np.concatenate([_genuine_similarities(trial, subset) for trial in genuine])))
        short = prior.own_share * (own - mean) - LONG_TAIL_LEVELS[-1] * prior.tail * spread
        mean += min(max(short, 0), prior.most_rise)
    elif math.isfinite(prior.most_rise):
        # Nothing shows how tightly this gallery is framed, except the few pairs of subjects.
        mean = max(mean, prior.mean + prior.most_rise * min(2 / subset.subjects, 1))
    elif not impostors:
        mean += BLIND_SPREADS * prior.spread
    levels = [prior.tail * level for level in LONG_TAIL_LEVELS]
    # Where subjects compete for one code, the losers' poor similarities say nothing about the winner's.
    weight = MEAN_WEIGHT if pipeline.classifier.judges_subjects_alone else FIXED_MEAN_WEIGHT
    return Normalisation(mean, spread, weight, centres_on_best=True), Calibration(levels=levels, tail_scale=prior.tail)


def _prior(pipeline: Pipeline, subset: TrainingSubset) -> Prior:
    recipe, known, modality = pipeline.recipe, pipeline.feature.prior, MODALITIES[pipeline.recipe.kind]
    learned = pipeline.projection.projects or recipe.centre
    if known and not learned and modality.has_known_content:
        return known
    x = unit(subset.features[:, 0])
    # Random directions in few dimensions often agree.
    spread = max(UNKNOWN_SPREAD, 1 / math.sqrt(recipe.dims or x.shape[2]))
    if learned:
        # A projection learned from so few makes everyone look like them: ask for as good a fit as their own. One
        # learned from a single subject tells nobody apart.
        return Prior(0.0, 2 * spread, own_share=1.0 if subset.subjects > 1 else 2.0)
    if recipe.standardize:
        return Prior(0.0, UNKNOWN_SPREAD, own_share=UNKNOWN_OWN_SHARE, tail=UNKNOWN_TAIL)
    if known:
        return replace(known, own_share=UNKNOWN_OWN_SHARE, most_rise=math.inf)
    constant = math.atanh(min(float(np.median(np.abs(x.sum(2)))) / math.sqrt(x.shape[2]), 0.9999))
    return Prior(max(constant, modality.least_pixel_similarity), spread, own_share=UNKNOWN_OWN_SHARE, tail=UNKNOWN_TAIL)


def _genuine_similarities(trial: Trial, subset: TrainingSubset) -> Floats:
    return trial.similarities.best[
        np.arange(len(trial.probes)), np.searchsorted(trial.labels, subset.labels[trial.probes])
    ]
