"""How well a recipe recognises probes that it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, Mask, chunks
from nearspan.evaluation.tally import Evaluation, Tally, impostor_share
from nearspan.features.descriptor import Descriptor
from nearspan.features.representations import DESCRIBED_AT_ONCE
from nearspan.index.index import Index
from nearspan.recipes import Recipe, Representation
from nearspan.training.training import features_of, fit, train

SCORES_AT_ONCE = 2**21
PROBES_AT_ONCE = 256
MOST_FEATURE_BYTES = 2**28
FITTING_SHARE = 0.5


class Experiment(NamedTuple):
    """Each row of `splits` (splits, n) marks the samples to enrol. The others are probes."""

    inputs: Inputs
    labels: Ints
    splits: Mask
    probes: Inputs | None = None  # what stands for each of `inputs` when it is a probe: a noisy copy, say


def evaluate(
    recipe: Recipe, experiment: Experiment, dims: Sequence[int] = (), progress: Callable[[float], None] | None = None
) -> tuple[Evaluation, Inputs]:
    """Fit once for each split and match its probes. Returns the rates, and an array of `tally.TRIAL`s.

    `dims` are further dimensions to try, lowered to the most that the projection has. A probe whose subject is not
    enrolled is a stranger; where there are any, the model is calibrated too, and its threshold is put to the test.
    """
    inputs, labels, splits, noisy = experiment
    probes = _Probes(inputs if noisy is None else noisy, reused=len(splits) > 1)
    tally = Tally(labels, impostor_share(labels, splits))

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
            scores, answers = models.match(partial(probes.project, rows[part]))
            tally.add(split, rows[part], subjects, scores)
            for size, columns in answers.items():
                hits = tally.hits.setdefault(size, np.zeros(len(splits)))
                hits[split] += np.sum(subjects[columns] == labels[rows[part]])
            report(split, FITTING_SHARE, 1 - FITTING_SHARE, part.stop / len(rows))
    return tally.summary()


@dataclass
class _Probes:
    """A representation learns nothing, so where it fits in memory it is computed once for all the splits."""

    inputs: Inputs
    reused: bool
    _representation: Representation | None = None
    _described: Floats | None = None

    def project(self, rows: Ints, index: Index) -> Floats:
        if self.reused and self._representation != index.recipe.representation:
            self._representation, self._described = index.recipe.representation, None
            self._describe(index.model.descriptor)
        if self._described is None:
            return index.project(self.inputs[rows])
        return index.model.space.project(self._described[rows])

    def _describe(self, descriptor: Descriptor) -> None:
        first = descriptor.probes(self.inputs[:1])[0]
        if len(self.inputs) * first.nbytes <= MOST_FEATURE_BYTES:
            self._described = np.empty((len(self.inputs), *first.shape), first.dtype)
            for part in chunks(len(self.inputs), DESCRIBED_AT_ONCE):
                self._described[part] = descriptor.probes(self.inputs[part])


@dataclass(frozen=True)
class _Models:
    """One split's model at the recipe's own dimensions, and at each swept one: all slices of the widest."""

    own: Index
    widest: Index
    swept: dict[int, Index]
    own_is_a_slice: bool

    def match(self, project: Callable[[Index], Floats]) -> tuple[Floats, dict[int, Ints]]:
        """The own model's scores (probes, subjects), and the best column at each swept dimension."""
        probes = project(self.widest)
        scores = self.own.compare(probes if self.own_is_a_slice else project(self.own)).scores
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
