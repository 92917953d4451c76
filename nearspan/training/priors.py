"""The prior that a gallery starts from, where its feature's own does not say all."""

import math

from nearspan.core.prior import Prior
from nearspan.features import Pixels
from nearspan.recipes.kinds import MODALITIES
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.estimate import Evidence


def prior_for(pipeline: Pipeline, constant: float, seen: Evidence) -> Prior:
    """`constant` is the samples' similarity to a constant."""
    prior, recipe = pipeline.prior, pipeline.recipe
    if recipe.representation == Pixels.name and not pipeline.has_learning:
        prior = prior._replace(mean=max(prior.mean, constant))
    if pipeline.projection.whitens:
        left = 1 - prior.whitening
        prior = prior._replace(mean=left * prior.mean, spread=left * prior.spread, rise=left * prior.rise)
    if pipeline.has_learning and seen.subjects == 1:
        # A space that is learned from one subject makes everybody look like them.
        return prior._replace(mean=math.atanh(1 - pipeline.feature.least_error), rise=0)
    if seen.own is not None and (pipeline.has_learning or not MODALITIES[recipe.kind].has_known_content):
        # Nothing bounds how alike such inputs are, so only the subjects' own samples tell.
        return prior._replace(rise=math.inf) if prior.rise else prior
    return prior
