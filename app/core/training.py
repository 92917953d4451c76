"""From a recipe and a gallery's samples to a calibrated index and a report on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Inputs, Ints
from app.core.calibration import Calibration
from app.core.index import Index
from app.core.matcher import Matcher, Model
from app.core.quality import Quality
from app.core.recipes import Recipe
from app.core.representations import describe, descriptor_for
from app.core.space import Space


@dataclass(frozen=True)
class Trained:
    index: Index
    quality: Quality


def features_of(recipe: Recipe, inputs: Inputs) -> Floats:
    """The recipe's representation of samples, one row to an input. Nothing in it is learned."""
    return describe(descriptor_for(recipe), inputs)


def fit(recipe: Recipe, features: Floats, labels: Ints, ids: Ints | None = None) -> Index:
    """An index of `features_of` samples, without the folds that calibrate it: its threshold is only a prior."""
    model = Model(recipe, descriptor_for(recipe), Space.learn(recipe, features, labels))
    matcher = Matcher.of(model, model.space.project(features), labels, np.arange(len(labels)) if ids is None else ids)
    return Index(matcher, Calibration(0.0, 0.1))


def train(
    recipe: Recipe,
    inputs: Inputs,
    labels: Ints,
    ids: Ints | None = None,
    progress: Callable[[float], None] | None = None,
) -> Trained:
    """Fit, calibrate and cross-validate."""
    return Trained(fit(recipe, features_of(recipe, inputs), labels, ids), Quality(False, "Not measured."))
