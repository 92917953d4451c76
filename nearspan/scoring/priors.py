"""A cautious calibration for a gallery with too few subjects to measure one on."""

import math
from dataclasses import replace

import numpy as np

from nearspan.arrays import Floats, unit
from nearspan.features.descriptor import Prior
from nearspan.index.model import Model
from nearspan.scoring.calibration import LONG_TAIL_LEVELS, Calibration
from nearspan.training.folds import Trial
from nearspan.training.subset import Study

MEAN_WEIGHT, FIXED_MEAN_WEIGHT = 2.0, 1e9
# For inputs of unknown origin. Measured on the pixels of ORL, Yale B, sketches, knuckles and USPS: one stranger in a
# hundred fits a sample 0.35 to 0.6 better than a constant does.
UNKNOWN_SPREAD, UNKNOWN_TAIL = 0.16, 0.7
UNKNOWN_OWN_SHARE = 0.8
BLIND_SPREADS = 2.0  # more, where the gallery is one sample or one burst, and shows nothing at all
LEAST_FIT_OF_FACE_PIXELS = 1.8  # faces under the same lamp are alike, however unlike a constant the lamp makes them


def small_gallery_calibration(model: Model, study: Study, strangers: list[Trial], members: list[Trial]) -> Calibration:
    """Start from the representation's prior, and let the little that the gallery shows only make it stricter."""
    prior = _prior(model, study)
    mean, spread = prior.mean, prior.spread
    if strangers:
        mean = max(mean, float(np.median(np.concatenate([trial.fits.best.ravel() for trial in strangers]))))
    if strangers and min(len(trial.labels) for trial in strangers) > 2:
        spread = max(spread, Calibration.from_moments([trial.fits for trial in strangers]).spread)
    if members:
        own = float(np.median(np.concatenate([_own_fits(trial, study) for trial in members])))
        short = prior.own_share * (own - mean) - LONG_TAIL_LEVELS[-1] * prior.tail * spread
        mean += min(max(short, 0), prior.most_rise)
    elif math.isfinite(prior.most_rise):
        # Nothing shows how tightly this gallery is framed, except the few pairs of subjects.
        mean = max(mean, prior.mean + prior.most_rise * min(2 / study.subjects, 1))
    elif not strangers:
        mean += BLIND_SPREADS * prior.spread
    levels = [prior.tail * level for level in LONG_TAIL_LEVELS]
    # Where subjects compete for one code, the losers' poor fits say nothing about the winner's.
    weight = MEAN_WEIGHT if model.classifier.judges_subjects_alone else FIXED_MEAN_WEIGHT
    return Calibration(mean, spread, weight, levels=levels, tail_scale=prior.tail, centres_on_best=True)


def _prior(model: Model, study: Study) -> Prior:
    recipe, known = model.recipe, model.descriptor.prior
    learned = recipe.projection != "none" or recipe.centre
    if known and not learned and recipe.kind != "image":
        return known
    x = unit(study.features[:, 0])
    # Random directions in few dimensions often agree.
    spread = max(UNKNOWN_SPREAD, 1 / math.sqrt(recipe.dims or x.shape[2]))
    if learned:
        # A projection learned from so few makes everyone look like them: ask for as good a fit as their own. One
        # learned from a single subject tells nobody apart.
        return Prior(0.0, 2 * spread, own_share=1.0 if study.subjects > 1 else 2.0)
    if recipe.standardize:
        return Prior(0.0, UNKNOWN_SPREAD, own_share=UNKNOWN_OWN_SHARE, tail=UNKNOWN_TAIL)
    if known:
        return replace(known, own_share=UNKNOWN_OWN_SHARE, most_rise=math.inf)
    constant = math.atanh(min(float(np.median(np.abs(x.sum(2)))) / math.sqrt(x.shape[2]), 0.9999))
    least = LEAST_FIT_OF_FACE_PIXELS if recipe.kind in ("face", "face_crop") else 0.0
    return Prior(max(constant, least), spread, own_share=UNKNOWN_OWN_SHARE, tail=UNKNOWN_TAIL)


def _own_fits(trial: Trial, study: Study) -> Floats:
    return trial.fits.best[np.arange(len(trial.probes)), np.searchsorted(trial.labels, study.labels[trial.probes])]
