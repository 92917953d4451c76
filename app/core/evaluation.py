"""How well a recipe recognises probes that it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from app.core import metrics
from app.core.arrays import Floats, Inputs, Ints, Mask, chunks
from app.core.index import Index
from app.core.recipes import Recipe
from app.core.training import features_of, fit, train
from app.errors import NotEnoughSamples

MOST_RANKS = 1000
MOST_CONFUSIONS = 20
# Past this many, a seeded sample stands for the impostor scores. It still resolves one false match in 100,000.
MOST_IMPOSTOR_SCORES = 2_000_000
SCORES_AT_ONCE = 2**21
PROBES_AT_ONCE = 256
MOST_FEATURE_BYTES = 2**28
FITTING_SHARE = 0.5
# One row for each probe of each split. `rank` is the true subject's place among the candidates; 0 for a stranger.
TRIAL = np.dtype([("split", "i2"), ("row", "i4"), ("answer", "i8"), ("score", "f4"), ("rank", "i4")])


class Experiment(NamedTuple):
    """Each row of `splits` (splits, n) marks the samples to enrol. The others are probes."""

    inputs: Inputs
    labels: Ints
    splits: Mask
    probes: Inputs | None = None  # what stands for each of `inputs` when it is a probe: a noisy copy, say


@dataclass(frozen=True)
class DimsRate:
    dims: int
    rank1: float
    rank1_sd: float


@dataclass(frozen=True)
class Evaluation:
    """Rates from 0 to 1. Only `by_dims` and the peak are at other dimensions than the recipe's own."""

    recipe: Recipe
    rank1: float
    rank1_sd: float
    rank1_by_split: list[float]
    rank1_peak: float
    peak_dims: int | None
    eer: float
    cmc: list[float]
    det: list[metrics.DetPoint]
    histogram: metrics.Histogram
    by_dims: list[DimsRate]
    confusions: list[metrics.Confusion]
    open_set: metrics.OpenSet | None


def evaluate(
    recipe: Recipe, experiment: Experiment, dims: Sequence[int] = (), progress: Callable[[float], None] | None = None
) -> tuple[Evaluation, Inputs]:
    """Fit once for each split and match its probes. Returns the rates, and an array of `TRIAL`s.

    `dims` are further dimensions to try, lowered to the most that the projection has. A probe whose subject is not
    enrolled is a stranger; where there are any, the model is calibrated too, and its threshold is put to the test.
    """
    inputs, labels, splits, noisy = experiment
    probes = inputs if noisy is None else noisy
    tally = _Tally(labels, _impostor_share(labels, splits))

    def report(split: int, start: float, share: float, done: float) -> None:
        if progress:
            progress((split + start + share * done) / len(splits))

    for split, enrolled in enumerate(splits):
        rows = np.flatnonzero(~enrolled)
        strangers = not np.isin(labels[rows], labels[enrolled]).all()
        learner = _Learner(inputs[enrolled], labels[enrolled], partial(report, split, 0, FITTING_SHARE))
        models = learner.models(recipe, dims, calibrate=strangers)
        subjects = models.own.labels
        tally.begin(models.own, calibrated=strangers)
        for part in chunks(len(rows), min(PROBES_AT_ONCE, SCORES_AT_ONCE // len(subjects))):
            scores, answers = models.match(probes[rows[part]])
            tally.add(split, rows[part], subjects, scores)
            for size, columns in answers.items():
                hits = tally.hits.setdefault(size, np.zeros(len(splits)))
                hits[split] += np.sum(subjects[columns] == labels[rows[part]])
            report(split, FITTING_SHARE, 1 - FITTING_SHARE, part.stop / len(rows))
    return tally.summary()


@dataclass(frozen=True)
class _Models:
    """One split's model at the recipe's own dimensions, and at each swept one: all slices of the widest."""

    own: Index
    widest: Index
    swept: dict[int, Index]
    own_is_a_slice: bool

    def match(self, inputs: Inputs) -> tuple[Floats, dict[int, Ints]]:
        """The own model's scores (probes, subjects), and the best column at each swept dimension."""
        probes = self.widest.project(inputs)
        scores = self.own.compare(probes if self.own_is_a_slice else self.own.project(inputs)).scores
        swept = self.swept.items()
        return scores, {size: (scores if m is self.own else m.compare(probes).scores).argmax(1) for size, m in swept}


@dataclass(frozen=True)
class _Learner:
    """What one split enrols."""

    inputs: Inputs
    labels: Ints
    progress: Callable[[float], None]

    def models(self, recipe: Recipe, dims: Sequence[int], calibrate: bool) -> _Models:
        trained = self._train(recipe) if calibrate or recipe.cross_validated else None
        recipe = replace(trained.recipe, cross_validated=False) if trained else recipe
        if recipe.dims is None or recipe.pca_dims is None:
            only = trained or self._fit(recipe)
            return _Models(only, only, {}, own_is_a_slice=True)
        most = min(recipe.pca_dims, len(np.unique(self.labels)) - 1) if recipe.projection == "lda" else recipe.pca_dims
        sizes = sorted({min(size, most) for size in dims})
        widest_dims = max([recipe.dims, *sizes])
        widest = trained if trained and widest_dims == recipe.dims else self._fit(replace(recipe, dims=widest_dims))
        own = trained or widest.truncated(recipe.dims)
        swept = {size: own if size == recipe.dims else widest.truncated(size) for size in sizes}
        return _Models(own, widest, swept, own_is_a_slice=trained is None or trained is widest)

    def _train(self, recipe: Recipe) -> Index:
        return train(recipe, self.inputs, self.labels, progress=self.progress).index

    def _fit(self, recipe: Recipe) -> Index:
        """Skip the folds, unless the gallery is so large that only `train`, which works by the batch, has room."""
        if len(self.inputs) * features_of(recipe, self.inputs[:1]).nbytes > MOST_FEATURE_BYTES:
            return self._train(recipe)
        return fit(recipe, features_of(recipe, self.inputs), self.labels)


def _impostor_share(labels: Ints, splits: Mask) -> float:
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
class _Tally:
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

    def begin(self, index: Index, calibrated: bool) -> None:
        self.recipes.append(index.recipe)
        self.subjects = max(self.subjects, index.subjects)
        self.thresholds.append(index.threshold() if calibrated else np.nan)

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
        swept = self.hits if len(set(self.recipes)) == 1 else {}
        by_dims = [DimsRate(size, *_mean_and_spread(hits / probes)) for size, hits in swept.items()]
        rank1, spread = _mean_and_spread(rates)
        peak = max([(rank1, recipe.dims), *((p.rank1, p.dims) for p in by_dims)], key=lambda pair: pair[0])
        evaluation = Evaluation(
            recipe=recipe,
            rank1=rank1,
            rank1_sd=spread,
            rank1_by_split=rates.tolist(),
            rank1_peak=peak[0],
            peak_dims=peak[1],
            eer=metrics.equal_error_rate(genuine, impostor),
            cmc=metrics.cumulative_match(known["rank"], min(self.subjects, MOST_RANKS)),
            det=metrics.detection_error_tradeoff(genuine, impostor),
            histogram=metrics.histogram(genuine, impostor),
            by_dims=by_dims,
            confusions=metrics.commonest_confusions(self.labels[known["row"]], known["answer"], MOST_CONFUSIONS),
            open_set=self._open_set(trials, recipe),
        )
        return evaluation, trials

    def _open_set(self, trials: Inputs, recipe: Recipe) -> metrics.OpenSet | None:
        thresholds = np.array(self.thresholds)
        if np.isnan(thresholds).all():
            return None
        trials = trials[~np.isnan(thresholds[trials["split"]])]
        named = trials["score"] >= thresholds[trials["split"]]
        return metrics.open_set(named, trials["rank"], float(np.nanmean(thresholds)), recipe.false_match_rate)


def _mean_and_spread(rates: Floats) -> tuple[float, float]:
    """The mean and the sample standard deviation, which for one split is given as 0."""
    return float(rates.mean()), float(rates.std(ddof=1)) if len(rates) > 1 else 0.0
