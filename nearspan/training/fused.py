"""Training a recipe that may have two matchers: each by itself, on the same folds."""

from dataclasses import replace

from nearspan.core import fitted
from nearspan.core.arrays import Inputs, Ints
from nearspan.core.recipe import Recipe
from nearspan.index.fused import AnyIndex, FusedIndex
from nearspan.scoring.fusion import fused
from nearspan.training.quality import Quality, assess
from nearspan.training.trainer import Progress, Trained, Training, stage, train, unheard


def train_fused(
    recipe: Recipe, inputs: Inputs, labels: Ints, ids: Ints | None = None, progress: Progress = unheard
) -> tuple[AnyIndex, Quality, Ints]:
    """The index, its quality, and the ids that it learned from. It may take the inputs' memory over."""
    first, *others = train_each(recipe, inputs, labels, ids, progress)
    if not others:
        return first.index, first.quality, first.learned_from
    (second,) = others
    weight = fitted.NETWORK_WEIGHT
    index = FusedIndex(first.index, second.index, weight)
    held_out = [
        one._replace(scores=fused(one.scores, other.scores, weight))
        for one, other in zip(first.held_out, second.held_out, strict=True)
    ]
    return (
        index,
        assess(index, first.subset, first.learned_from, held_out, max(first.twins, second.twins)),
        first.learned_from,
    )


def train_each(
    recipe: Recipe, inputs: Inputs, labels: Ints, ids: Ints | None = None, progress: Progress = unheard
) -> list[Trained]:
    """The recipe's one or two matchers."""
    if recipe.fused_with is None:
        return [train(recipe, inputs, labels, ids, progress, overwrite=True)]
    trainings = (
        Training(replace(recipe, fused_with=None), inputs["first"], labels, ids),
        Training(recipe.fused_with, inputs["second"], labels, ids),
    )
    # Near-copies decide the folds, and pictures show them better than embeddings do.
    subset = next(training.subset for training in trainings if training.recipe.size)
    for training in trainings:
        training.subset = replace(training.subset, originals=subset.originals)
    return [one.calibrated(stage(progress, n / 2, (n + 1) / 2)) for n, one in enumerate(trainings)]
