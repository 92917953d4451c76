"""How well a recipe recognises probes that it was not trained on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, Mask, chunks
from nearspan.core.recipe import Recipe
from nearspan.evaluation.summary import Evaluation, ScoreCollector, impostor_share
from nearspan.evaluation.sweep import Probes, fit
from nearspan.training.trainer import Progress, stage, unheard

SCORES_AT_ONCE = 2**21
PROBES_AT_ONCE = 256
FITTING_SHARE = 0.5


class Teachers(NamedTuple):
    """Other samples for the recipe to learn from. A label that an experiment has too is the same subject."""

    inputs: Inputs
    labels: Ints


class Experiment(NamedTuple):
    """Each row of `splits` (splits, n) marks the samples to enrol. The others are probes."""

    inputs: Inputs
    labels: Ints
    splits: Mask
    probes: Inputs | None = None  # what stands for each of `inputs` when it is a probe: a noisy copy, say
    teachers: Teachers | None = None  # None learns from each split's enrolled samples


def evaluate(
    recipe: Recipe,
    experiment: Experiment,
    dims: Sequence[int] = (),
    progress: Progress = unheard,
    keep: Callable[[Ints, Floats], None] | None = None,
) -> tuple[Evaluation, Inputs]:
    """Fit once for each split and match its probes. Returns the rates, and an array of `summary.TRIAL`s.

    `dims` are further dimensions to try, lowered to the most that the projection has. A probe whose subject is not
    enrolled is a stranger; where there are any, the model is calibrated too, and its threshold is put to the test.
    `keep` is shown every score: some probes' rows, and their scores against the enrolled subjects in sorted order.
    """
    inputs, labels, splits, noisy, teachers = experiment
    probes = Probes(inputs if noisy is None else noisy, reused=len(splits) > 1)
    collector = ScoreCollector(labels, impostor_share(labels, splits))
    fitted = None
    for split, enrolled in enumerate(splits):
        rows, report = np.flatnonzero(~enrolled), stage(progress, split / len(splits), (split + 1) / len(splits))
        strangers = not np.isin(labels[rows], labels[enrolled]).all()
        if not (teachers and fitted):
            taught_by = teachers or Teachers(inputs[enrolled], labels[enrolled])
            fitted = fit(recipe, *taught_by, dims, strangers, stage(report, 0, FITTING_SHARE))
        if teachers:
            fitted.enroll_instead(inputs[enrolled], labels[enrolled])
        subjects = np.unique(labels[enrolled])
        collector.begin(
            fitted.recipe, len(subjects), fitted.index.threshold() if fitted.index and strangers else np.nan
        )
        for part in chunks(len(rows), min(PROBES_AT_ONCE, SCORES_AT_ONCE // len(subjects))):
            scores, answers = fitted.match(probes, rows[part])
            collector.add(split, rows[part], subjects, scores)
            if keep:
                keep(rows[part], scores)
            for size, columns in answers.items():
                hits = collector.hits.setdefault(size, np.zeros(len(splits)))
                hits[split] += np.sum(subjects[columns] == labels[rows[part]])
            report(FITTING_SHARE + (1 - FITTING_SHARE) * part.stop / len(rows))
    return collector.summary()
