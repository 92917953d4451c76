"""The inputs of a recipe that may have two matchers."""

from collections.abc import Callable

from nearspan.core.arrays import Inputs, records
from nearspan.core.recipe import Recipe
from nearspan.recipes.pipeline import Pipeline
from nearspan.samples.regions import Region


def preparer(recipe: Recipe) -> Callable[[Region], Inputs]:
    """What makes one row of a recipe's inputs from an analysed region."""
    first = Pipeline(recipe).feature.prepare
    if recipe.fused_with is None:
        return first
    second = preparer(recipe.fused_with)
    return lambda region: paired(first(region)[None], second(region)[None])[0]


def paired(first: Inputs, second: Inputs) -> Inputs:
    """Two matchers' rows as one array, with the fields "first" and "second"."""
    return records(first=first, second=second)
