"""From batches of scores to an evaluation's rates, in bounded memory."""

from dataclasses import dataclass, field

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, Mask
from nearspan.core.domain import Confusion
from nearspan.core.recipe import Recipe
from nearspan.errors import NotEnoughSamples
from nearspan.evaluation import metrics, uncertainty
from nearspan.schemas.evaluation import MOST_RANKS, DetPoint, DimsRate, Histogram, Interval, OpenSet

MOST_CONFUSIONS = 20
# Past this many, a seeded sample stands for the impostor scores. It still resolves one false match in 100,000.
MOST_IMPOSTOR_SCORES = 2_000_000
# One row for each probe of each split. `rank` is the true subject's place among the candidates; 0 for a stranger.
TRIAL = np.dtype([("split", "i2"), ("row", "i4"), ("answer", "i8"), ("score", "f4"), ("rank", "i4")])


@dataclass(frozen=True)
class Evaluation:
    """Rates from 0 to 1. Only `by_dims` and the peak are at other dimensions than the recipe's own."""

    recipe: Recipe
    rank1: float
    rank1_sd: float | None
    rank1_by_split: list[float]
    rank1_peak: float
    peak_dims: int | None
    eer: float
    cmc: list[float]
    det: list[DetPoint]
    histogram: Histogram
    by_dims: list[DimsRate]
    confusions: list[Confusion]
    open_set: OpenSet | None
    intervals: dict[str, Interval] = field(default_factory=dict)


def impostor_share(labels: Ints, splits: Mask) -> float:
    """The share of impostor scores to keep, after making sure that every split has both kinds of score."""
    pairs = 0
    for enrolled in splits:
        subjects, probes = np.unique(labels[enrolled]), labels[~enrolled]
        genuine = int(np.isin(probes, subjects).sum())
        if not genuine or genuine == len(probes) * len(subjects):
            raise NotEnoughSamples("An evaluation needs two or more subjects, and a probe of one who is enrolled.")
        pairs += len(probes) * len(subjects)
    return min(1.0, MOST_IMPOSTOR_SCORES / pairs)


@dataclass
class ScoreCollector:
    """What is kept of the scores as they go by: a few numbers for each probe, never probes × subjects."""

    labels: Ints
    impostor_share: float
    recipes: list[Recipe] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    subjects: int = 0
    trials: list[Inputs] = field(default_factory=list)
    genuine: list[Floats] = field(default_factory=list)
    impostor: list[Floats] = field(default_factory=list)
    hits: dict[int, Floats] = field(default_factory=dict)
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def begin(self, recipe: Recipe, subjects: int, threshold: float) -> None:
        """Start a split. Its threshold is NaN where it was not calibrated."""
        self.recipes.append(recipe)
        self.subjects = max(self.subjects, subjects)
        self.thresholds.append(threshold)

    def add(self, split: int, rows: Ints, subjects: Ints, scores: Floats) -> None:
        own = subjects == self.labels[rows, None]
        trials = np.empty(len(rows), TRIAL)
        trials["split"], trials["row"] = split, rows
        trials["answer"], trials["score"] = subjects[scores.argmax(1)], scores.max(1)
        trials["rank"] = metrics.ranks_of(scores, own.argmax(1)) * own.any(1)
        impostor = scores[~own]
        if self.impostor_share < 1 and len(impostor):
            impostor = self.rng.choice(impostor, int(np.ceil(self.impostor_share * len(impostor))))
        self.trials.append(trials)
        self.genuine.append(scores[own])
        self.impostor.append(impostor)

    def summary(self) -> tuple[Evaluation, Inputs]:
        trials, genuine, impostor = map(np.concatenate, (self.trials, self.genuine, self.impostor))
        known, recipe = trials[trials["rank"] > 0], max(self.recipes, key=self.recipes.count)
        probes = np.bincount(known["split"])
        rates = np.bincount(known["split"], known["rank"] == 1) / probes
        # Cross-validation may settle on another projection in each split. Only a sweep of one is a curve.
        swept = self.hits if len({(r.projection, r.pca_dims) for r in self.recipes}) == 1 else {}
        by_dims = [DimsRate(size, *_mean_and_spread(hits / probes)) for size, hits in swept.items()]
        rank1, spread = _mean_and_spread(rates)
        peak = max([(rank1, recipe.dims), *((p.rank1, p.dims) for p in by_dims)], key=lambda pair: pair[0])
        eer = metrics.equal_error_rate(genuine, impostor)
        refused = genuine.argsort().argsort() < round(eer * len(genuine))  # at the threshold of equal errors
        open_set, intervals = self._open_set(trials, recipe)
        intervals |= {"rank1": self._interval(known, known["rank"] == 1), "eer": self._interval(known, refused)}
        evaluation = Evaluation(
            recipe=recipe,
            rank1=rank1,
            rank1_sd=spread,
            rank1_by_split=rates.tolist(),
            rank1_peak=peak[0],
            peak_dims=peak[1],
            eer=eer,
            cmc=metrics.cumulative_match(known["rank"], min(self.subjects, MOST_RANKS)),
            det=metrics.detection_error_tradeoff(genuine, impostor),
            histogram=metrics.histogram(genuine, impostor),
            by_dims=by_dims,
            confusions=metrics.commonest_confusions(self.labels[known["row"]], known["answer"], MOST_CONFUSIONS),
            open_set=open_set,
            intervals=intervals,
        )
        return evaluation, trials

    def _open_set(self, trials: Inputs, recipe: Recipe) -> tuple[OpenSet | None, dict[str, Interval]]:
        thresholds = np.array(self.thresholds)
        if np.isnan(thresholds).all():
            return None, {}
        trials = trials[~np.isnan(thresholds[trials["split"]])]
        named = trials["score"] >= thresholds[trials["split"]]
        members = trials["rank"] > 0
        return metrics.open_set(named, trials["rank"], float(np.nanmean(thresholds)), recipe.false_match_rate), {
            "named_right": self._interval(trials[members], (named & (trials["rank"] == 1))[members]),
            "strangers_named": self._interval(trials[~members], named[~members]),
        }

    def _interval(self, trials: Inputs, hits: Mask) -> Interval:
        return uncertainty.interval(hits, self.labels[trials["row"]], len(np.unique(trials["row"])))


def _mean_and_spread(rates: Floats) -> tuple[float, float | None]:
    """The mean and the sample standard deviation, which one split does not have."""
    return float(rates.mean()), float(rates.std(ddof=1)) if len(rates) > 1 else None
