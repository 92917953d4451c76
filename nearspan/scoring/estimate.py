"""A gallery's impostor model: its feature's prior, moved towards what its own subjects score as strangers."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Ints, Mask
from nearspan.core.prior import Prior
from nearspan.scoring.impostors import ImpostorModel, Similarities, threshold

DEVIATIONS_PER_MEDIAN = 1.4826  # of a normal distribution
FEWEST_BEYOND = 5  # pairs of subjects beyond a score, for the gallery to show how rare it is
TAIL_FROM = 1.0  # the score at which the tail is first read
FEWEST_FOR_TWINS = 5  # subjects. With fewer, there are too few other pairs to show what is usual.
TWIN_RATE = 0.01  # the share of galleries in which two strangers look like one person


class Evidence(NamedTuple):
    """What a gallery shows of itself, through matchers that have not seen the probes."""

    similarities: Floats  # (probes, subjects): of samples to other subjects, and NaN where they never met
    shared: Floats  # the flaws that each of those pairs shares
    owners: Ints  # the column of each of those samples' own subject
    own: float | None  # the median similarity of a sample to the rest of its subject's

    @property
    def subjects(self) -> int:
        return self.similarities.shape[1]

    @property
    def independent_samples(self) -> float:
        """As many as a subject's samples are worth, which is about one for the frames of a burst."""
        samples = max(len(self.owners) / self.subjects, 1)
        return samples / (1 + (samples - 1) * math.tanh(self.own or 0) ** 2)


class Belief(NamedTuple):
    value: float
    doubt: float  # its standard deviation

    def moved(self, seen: float, error: float) -> "Belief":
        """Bayes's rule for a normal prior and a measurement with this standard error."""
        surprise = fitted.SURPRISE_ABOVE if seen > self.value else fitted.SURPRISE_BELOW
        variance = max(self.doubt**2, ((seen - self.value) / surprise) ** 2 - error**2)
        trust = variance / (variance + error**2)
        return Belief(self.value + trust * (seen - self.value), error * math.sqrt(trust))

    @property
    def cautious(self) -> float:
        return self.value + fitted.CAUTION * self.doubt


def estimate(prior: Prior, evidence: Evidence | None = None) -> tuple[ImpostorModel, int]:
    """The model, and how many pairs of subjects were left out as one person under two names."""
    own = evidence.own if evidence else None
    rise = prior.rise if own is None else min(max(own - prior.lead - prior.mean, 0), prior.rise)
    mean = Belief(prior.mean + rise, fitted.MEAN_DOUBT * prior.spread)
    spread = Belief(math.log(prior.spread), fitted.SPREAD_DOUBT)
    samples = evidence.independent_samples if evidence else 1
    tail = 0 if prior.is_normal else fitted.TAIL + prior.tail / samples

    def model() -> ImpostorModel:
        kept = prior.lift, prior.widening, prior.allowance, prior.slack, prior.probe_doubt, prior.coupling
        return ImpostorModel(mean.cautious, math.exp(spread.cautious), max(tail, 0), mean.doubt, *kept)

    if evidence is None or evidence.subjects < 2:
        return model(), 0
    twins = _twins(model(), evidence)
    similarities, shared = np.where(twins[evidence.owners], np.nan, evidence.similarities), evidence.shared
    pairs = math.comb(evidence.subjects, 2)
    rough = replace(model(), mean=float(np.nanmean(similarities)))
    about = rough.usual_excess(similarities, shared)
    seen = rough.mean + float(np.nanmean(about))
    if freedom := np.count_nonzero(~np.isnan(about)) - len(about):  # Each probe's own mean takes one degree of it.
        variance = np.nansum(np.square(about - np.nanmean(about, 1, keepdims=True))) / freedom
        spread = _spread(spread, math.sqrt(variance), 1 / math.sqrt(2 * (pairs - 1)))
    mean = mean.moved(seen, math.exp(spread.value) / math.sqrt(pairs))
    if FEWEST_BEYOND / pairs < NormalDist().cdf(-TAIL_FROM):
        middle = replace(model(), spread=math.exp(spread.value))
        seen, error = _tail(middle.deviates(Similarities(similarities, similarities, shared, shared)), pairs)
        # Few pairs mostly miss a long tail, so theirs comes out too short. The longer a prior's, the less sure it is.
        tail = Belief(tail, (tail + fitted.TAIL) / 3).moved(seen + error / 2, error).value
    return model(), int(twins.sum()) // 2


def _spread(belief: Belief, seen: float, error: float) -> Belief:
    """ln(spread), moved by a measured spread whose logarithm has this standard error.

    A few pairs lie very close together far more often than a normal error allows. It is the variance's cube root that
    is normal (Wilson and Hilferty's approximation), so the error of a low measurement is widened to say as much.
    """
    logarithm = math.log(max(seen, 1e-3)) + error**2  # It comes out too low by the square of its error.
    under = 2 / 3 * (belief.value - logarithm)
    return belief.moved(logarithm, error * under / -math.expm1(-under) if under > 0 else error)


def _tail(deviates: Floats, pairs: int) -> tuple[float, float]:
    """The tail that fits impostors' deviates best, as far out as so many pairs show it, and its standard error."""
    scores = np.linspace(TAIL_FROM, threshold(FEWEST_BEYOND / pairs), 8)
    reached = np.quantile(deviates[~np.isnan(deviates)], [NormalDist().cdf(score) for score in scores])
    tail = (reached - scores) @ scores**2 / np.sum(scores**4)
    return float(tail), 1 / math.sqrt(FEWEST_BEYOND) / scores[-1] ** 3


def _twins(model: ImpostorModel, evidence: Evidence) -> Mask:
    """(subjects, subjects): pairs who are too alike for strangers. They would raise the bar until nobody reached it."""
    if (count := evidence.subjects) < FEWEST_FOR_TWINS:
        return np.zeros((count, count), bool)
    totals, counts = np.zeros((2, count, count))
    excess = model.usual_excess(evidence.similarities, evidence.shared)
    np.add.at(totals, evidence.owners, np.nan_to_num(excess))
    np.add.at(counts, evidence.owners, ~np.isnan(excess))
    met = counts + counts.T > 0
    means = (totals + totals.T) / np.maximum(counts + counts.T, 1)
    usual, pairs = np.median(means[met]), int(met.sum()) // 2
    seen = DEVIATIONS_PER_MEDIAN * np.median(np.abs(means[met] - usual))
    spread = _spread(Belief(math.log(model.spread), fitted.SPREAD_DOUBT), seen, 2 / math.sqrt(pairs))
    score = threshold(TWIN_RATE, pairs)
    least = math.exp(spread.value) * (score + model.tail * score**2)
    if evidence.own is not None:
        least = max(least, fitted.TWIN_SHARE * (evidence.own - model.mean - usual))
    return met & (means - usual > least)
