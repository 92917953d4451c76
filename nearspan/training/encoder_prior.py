"""Calibrating a network's embeddings: from the encoder's own figures, corrected by the gallery's impostors.

The figures come from ordinary photos. Faces that share a studio, a lamp or an illustrator are more alike than that, by
an amount that only the gallery can show. Where it has too few subjects to show it, the threshold allows for the doubt.
"""

import math
from statistics import NormalDist

import numpy as np

from nearspan.classifiers import NearestNeighbour
from nearspan.core.arrays import Floats
from nearspan.core.recipe import EncoderFigures
from nearspan.features import Embedding
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.calibration import Calibration
from nearspan.scoring.normalisation import Normalisation
from nearspan.training.folds import Trial

# How much higher a gallery's impostor mean lies than the encoder's, and the deviation of that between galleries, both
# in the encoder's spreads. Measured: 0 on news photos, 0.6 on ORL, and 1.5 on CUHK's studio photos and Yale B.
USUAL_SHIFT, SHIFT_DEVIATION = 0.6, 0.7
DOUBT = 1.2  # So many deviations of the estimated mean are added to it.
FIGURES_WEIGHT = 30  # How many pairs of subjects the encoder's spread counts as.
MEAN_WEIGHT = 4.0  # A probe's own mean differs from the gallery's by about half a spread.
FEWEST_BEYOND = 12  # Pairs of subjects that must lie beyond a score for the gallery to show how rare it is.
RARITIES = np.array([0.01, 0.1, 0.7, 1.4, 2.3, 3.5, 4.6, 6.9, 9.2])
NORMAL_LEVELS = np.array([-NormalDist().inv_cdf(math.exp(-rarity)) for rarity in RARITIES])
# For an encoder that nobody has measured. Some score impostors near 0, and some over 0.3.
UNMEASURED = EncoderFigures(0.12, 0.15, ())
UNMEASURED_SHIFT_DEVIATION, UNMEASURED_TAIL = 0.9, 1.1


def measures_plain_embeddings(pipeline: Pipeline) -> bool:
    """Whether its similarities are the cosines that the encoder's figures describe."""
    is_plain = not (pipeline.projection.projects or pipeline.recipe.centre)
    return is_plain and isinstance(pipeline.feature, Embedding) and isinstance(pipeline.classifier, NearestNeighbour)


def encoder_calibration(
    figures: EncoderFigures | None, impostors: list[Trial], subjects: int
) -> tuple[Normalisation, Calibration]:
    known = figures or UNMEASURED
    mean, spread = _moments(known)
    levels = _levels(known, mean, spread) * (1 if figures else UNMEASURED_TAIL)
    mean, doubt = mean + USUAL_SHIFT * spread, spread * (SHIFT_DEVIATION if figures else UNMEASURED_SHIFT_DEVIATION)
    pairs = subjects * (subjects - 1) / 2
    if impostors:
        # Quartiles, because one person under two names would drag a mean and a variance with them.
        low, seen, high = np.quantile(
            np.concatenate([t.similarities.best.ravel() for t in impostors]), [0.25, 0.5, 0.75]
        )
        spread = math.sqrt(
            (pairs * max((high - low) / 1.349, spread) ** 2 + FIGURES_WEIGHT * spread**2) / (pairs + FIGURES_WEIGHT)
        )
        trust = doubt**2 / (doubt**2 + spread**2 / pairs)
        # A gallery that is far more alike than any photos, as drawings are, is believed at once.
        mean, doubt = max(mean + trust * (seen - mean), seen - spread / math.sqrt(pairs)), doubt * math.sqrt(1 - trust)
    normalisation = Normalisation(float(mean + DOUBT * doubt), spread, MEAN_WEIGHT)
    levels = levels * _stretch(normalisation, impostors, pairs, levels)
    tail_scale = (levels[-1] - levels[-2]) / (RARITIES[-1] - RARITIES[-2])
    return normalisation, Calibration(RARITIES.tolist(), levels.tolist(), float(tail_scale))


def shift_of(figures: EncoderFigures | None, normalisation: Normalisation, subjects: int) -> float:
    """How much more alike a gallery's faces are to the encoder than ordinary photos, in spreads, less mere doubt."""
    mean, spread = _moments(figures or UNMEASURED)
    return (normalisation.mean - mean) / spread - (USUAL_SHIFT + DOUBT * SHIFT_DEVIATION) / subjects


def _moments(figures: EncoderFigures) -> tuple[float, float]:
    """Of the similarities, which are atanh of the cosines."""
    return math.atanh(figures.mean), figures.deviation / (1 - figures.mean**2)


def _levels(figures: EncoderFigures, mean: float, spread: float) -> Floats:
    """The scores at `RARITIES`: a normal variable's, stretched wherever the encoder's tail is longer."""
    stated = [
        (-math.log(rate), math.atanh(min(cosine, 0.999)), -NormalDist().inv_cdf(rate))
        for rate, cosine in figures.cosines
    ]
    stretches = sorted((rarity, (level - mean) / spread / normal) for rarity, level, normal in stated if normal > 0)
    if not stretches:
        return NORMAL_LEVELS
    rarities, factors = np.array(stretches).T
    return NORMAL_LEVELS * np.maximum.accumulate(np.maximum(np.interp(RARITIES, rarities, factors), 1))


def _stretch(normalisation: Normalisation, impostors: list[Trial], pairs: float, levels: Floats) -> float:
    """How much longer the gallery's own tail is, as far out as it can be seen."""
    share = FEWEST_BEYOND / max(pairs, 1)
    if share > 0.1:
        return 1.0
    scores = np.concatenate([normalisation.scores(trial.similarities).ravel() for trial in impostors])
    share = max(share, 0.01)  # Further out, a few people who are enrolled twice would be the tail.
    return max(float(np.quantile(scores, 1 - share) / np.interp(-math.log(share), RARITIES, levels)), 1.0)
