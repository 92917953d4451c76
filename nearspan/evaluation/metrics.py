"""Recognition rates from scores. A higher score is a better match, and every rate is from 0 to 1."""

import numpy as np

from nearspan.core.arrays import Floats, Ints, Mask
from nearspan.core.domain import Confusion
from nearspan.schemas.evaluation import DetPoint, Histogram, OpenSet

DET_POINTS = 60
HISTOGRAM_BINS = 60
# The share of scores at each end that a histogram folds into its last bin, so that one outlier cannot flatten it.
HISTOGRAM_TAIL = 0.001


def ranks_of(scores: Floats, truths: Ints) -> Ints:
    """The true column's place in each row of (probes, subjects), from 1. A tie goes to the earlier column."""
    own = np.take_along_axis(scores, truths[:, None], axis=1)
    earlier = np.arange(scores.shape[1]) < truths[:, None]
    return 1 + ((scores > own) | ((scores == own) & earlier)).sum(axis=1)


def cumulative_match(ranks: Ints, length: int) -> list[float]:
    """The CMC: the share of probes whose subject is among the first 1, 2, … `length` candidates."""
    found = np.bincount(np.minimum(ranks, length + 1), minlength=length + 2)[1 : length + 1]
    return (found.cumsum() / len(ranks)).tolist()


def equal_error_rate(genuine: Floats, impostor: Floats) -> float:
    """Where the false match and false non-match rates cross, interpolated between the two nearest thresholds."""
    # The false non-match rate only changes on passing a genuine score, so each is tried from both sides.
    values = np.unique(genuine)
    thresholds = np.stack([values, np.nextafter(values, np.inf)], axis=1).ravel()
    matches, misses = _error_rates(np.sort(genuine), np.sort(impostor), thresholds)
    matches, misses = np.append(1.0, matches), np.append(0.0, misses)
    gap = misses - matches
    after = int(np.argmax(gap >= 0))
    return float(np.interp(0, gap[after - 1 : after + 1], misses[after - 1 : after + 1]))


def detection_error_tradeoff(genuine: Floats, impostor: Floats) -> list[DetPoint]:
    """The DET curve, at false match rates spaced evenly in the logarithm, from the least that can be measured."""
    impostor = np.sort(impostor)
    passing = np.geomspace(1, len(impostor), DET_POINTS).round().astype(np.int64)
    thresholds = np.unique(impostor[-passing])[::-1]
    rates = _error_rates(np.sort(genuine), impostor, thresholds)
    return [DetPoint(float(match), float(miss)) for match, miss in zip(*rates, strict=True)]


def histogram(genuine: Floats, impostor: Floats) -> Histogram:
    """Both distributions over the same bins."""
    ends = np.array([np.quantile(scores, (HISTOGRAM_TAIL, 1 - HISTOGRAM_TAIL)) for scores in (genuine, impostor)])
    span = float(ends.min()), float(ends.max())
    edges = np.histogram_bin_edges(ends.astype(np.float64), HISTOGRAM_BINS, span)

    def shares(scores: Floats) -> list[float]:
        return (np.histogram(scores.astype(np.float64).clip(*span), edges)[0] / len(scores)).tolist()

    return Histogram(edges.tolist(), shares(genuine), shares(impostor))


def commonest_confusions(truths: Ints, answers: Ints, most: int) -> list[Confusion]:
    """The wrong answers that were given most often."""
    wrong = truths != answers
    base = int(answers.max(initial=0)) + 1
    pairs, counts = np.unique(truths[wrong] * base + answers[wrong], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return [Confusion(*divmod(int(pairs[i]), base), int(counts[i])) for i in order]


def open_set(named: Mask, ranks: Ints, threshold: float, asked: float) -> OpenSet:
    """The rates, from whether each probe reached the threshold and from its subject's rank: 0 for a stranger."""
    strangers, named, right = named[ranks == 0], named[ranks > 0], ranks[ranks > 0] == 1
    return OpenSet(
        threshold=threshold,
        false_match_rate=asked,
        strangers_named=float(np.mean(strangers)),
        named_right=float(np.mean(named & right)),
        named_wrong=float(np.mean(named & ~right)),
        rejected=float(np.mean(~named)),
    )


def _error_rates(genuine: Floats, impostor: Floats, thresholds: Floats) -> tuple[Floats, Floats]:
    """The false match and false non-match rates of sorted scores, where reaching a threshold is a match."""
    matches = (len(impostor) - np.searchsorted(impostor, thresholds)) / len(impostor)
    return matches, np.searchsorted(genuine, thresholds) / len(genuine)
