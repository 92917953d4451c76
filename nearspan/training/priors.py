"""A cautious calibration for a gallery with too few subjects to measure one on."""

import math
from dataclasses import replace

import numpy as np

from nearspan.core.arrays import Floats, unit
from nearspan.features.feature import Lead, Prior
from nearspan.recipes.kinds import MODALITIES
from nearspan.recipes.pipeline import Pipeline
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
# Some networks' embeddings share a mean, so that strangers meet at a cosine of 0.85 to 0.9. One subject cannot show
# whether these do, and a probe must pass such strangers, or come within this of the subject's own samples.
SHARED_MEAN, LEAST_OWN_MARGIN = math.atanh(0.9), 0.12
LEAD_RATE = 0.01


def small_gallery_calibration(
    pipeline: Pipeline, subset: TrainingSubset, impostors: list[Trial], genuine: list[Trial]
) -> tuple[Normalisation, Calibration]:
    """Start from the representation's prior, and correct it by the little that the gallery shows."""
    prior = _prior(pipeline, subset)
    mean, spread = prior.mean, prior.spread
    own = _median([trial.of_own(trial.similarities.best, subset.labels) for trial in genuine])
    if (others := _median([trial.similarities.best for trial in impostors])) is not None:
        if prior.lead and pipeline.classifier.judges_subjects_alone:
            return _by_lead(prior.lead, others, own, subset.subjects)
        mean = max(mean, others)
    if impostors and min(len(trial.labels) for trial in impostors) > 2:
        spread = max(spread, Normalisation.measure([trial.similarities for trial in impostors]).spread)
    reach = LONG_TAIL_LEVELS[-1] * prior.tail * spread
    if own is not None:
        mean += min(max(prior.own_share * (own - mean) - reach, 0), prior.most_rise)
    elif math.isfinite(prior.most_rise):
        # Nothing shows how tightly this gallery is framed, except the few pairs of subjects.
        mean = max(mean, prior.mean + prior.most_rise * min(2 / subset.subjects, 1))
    elif not impostors:
        mean += BLIND_SPREADS * prior.spread
    if prior.shared_mean and not impostors:
        mean = max(mean, min(prior.shared_mean + reach, math.inf if own is None else own - LEAST_OWN_MARGIN) - reach)
    # Where subjects compete for one code, the losers' poor similarities say nothing about the winner's.
    weight = MEAN_WEIGHT if pipeline.classifier.judges_subjects_alone else FIXED_MEAN_WEIGHT
    return Normalisation(mean, spread, weight, centres_on_best=True), _with_tail(prior.tail)


def _by_lead(lead: Lead, others: float, own: float | None, subjects: int) -> tuple[Normalisation, Calibration]:
    """The subjects show how alike this camera makes strangers, and the prior says how far beyond that a name begins."""
    needed = lead.most if own is None else min(max(lead.base + lead.own_share * (own - others), lead.least), lead.most)
    needed += lead.unsure / math.comb(subjects, 2)
    tail = needed / lead.spread / Calibration().threshold(LEAD_RATE, subjects)
    return Normalisation(others, lead.spread, MEAN_WEIGHT, centres_on_best=True), _with_tail(tail)


def _with_tail(tail: float) -> Calibration:
    return Calibration(levels=[tail * level for level in LONG_TAIL_LEVELS], tail_scale=tail)


def _median(parts: list[Floats]) -> float | None:
    return float(np.median(np.concatenate([part.ravel() for part in parts]))) if parts else None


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
    mean, shared_mean = max(constant, modality.least_pixel_similarity), 0 if modality.takes_pictures else SHARED_MEAN
    return Prior(mean, spread, own_share=UNKNOWN_OWN_SHARE, tail=UNKNOWN_TAIL, shared_mean=shared_mean)
