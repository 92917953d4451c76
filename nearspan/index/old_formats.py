"""Reads a model of format 2 or 3, which a program may have saved without keeping the samples to train it again."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Inputs, unit
from nearspan.core.recipe import Recipe
from nearspan.faces import Networks
from nearspan.faces.flaws import flaws_of
from nearspan.features import Embedding
from nearspan.files.model_files import FORMAT_ARRAY, json_array, json_of
from nearspan.index.fused import SECOND
from nearspan.index.matcher import QUALITY
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.impostors import ImpostorModel, threshold

CUES = 4  # Each block of a face's texture ended in three values of oddness and one of softness.


def upgraded(arrays: Mapping[str, Inputs], networks: Networks | None) -> dict[str, Inputs]:
    """The arrays of today's format."""
    step = _from_3 if arrays[FORMAT_ARRAY] == 3 else partial(_from_2, networks=networks)
    new = step({name: arrays[name] for name in arrays if not name.startswith(SECOND)})
    if second := {name.removeprefix(SECOND): arrays[name] for name in arrays if name.startswith(SECOND)}:
        new |= {SECOND + name: array for name, array in step(second).items()}
    return new


def _from_3(arrays: dict[str, Inputs]) -> dict[str, Inputs]:
    """A crop's rim was no flaw then, so its model allowed nothing for it."""
    header = json_of(arrays["header"])
    header["impostors"].pop("steadiness", None)
    header["impostors"]["slack"] = Pipeline(Recipe.from_json(header["recipe"])).prior.slack
    return arrays | {"header": json_array(header)}


def _from_2(arrays: dict[str, Inputs], networks: Networks | None) -> dict[str, Inputs]:
    header, samples, (_, starts, counts) = json_of(arrays["header"]), arrays["row_samples"], arrays["subjects"]
    pipeline = Pipeline(Recipe.from_json(header["recipe"]))
    flaws, oddness = np.empty((len(samples), 0), np.float32), np.empty((len(samples), 0, 0), np.float32)
    if "usual_appearance" in arrays:
        samples, oddness, flaws = samples[..., :-CUES], samples[..., -CUES:-1], np.sqrt(samples[:, 0, -1:])
    elif networks and isinstance(pipeline.feature, Embedding):  # Each embedding ended in the face's blur.
        if "mean" in arrays:
            arrays["mean"] = arrays["mean"][:, :-1]
        if "weights" in arrays:
            arrays["weights"] = arrays["weights"][:, :-1]
            flaws = np.zeros((len(samples), 2), np.float32)
        else:
            samples = unit(samples[..., :-1])
            flaws = flaws_of(samples[:, 0], networks)
            if "row_templates" in arrays:
                arrays["row_templates"] = arrays["row_templates"][..., :-1]
    arrays |= {"row_samples": samples.copy(), "row_flaws": flaws.copy(), "row_oddness": oddness.copy()}
    for name in QUALITY:
        arrays[f"row_subject_{name}"] = pooled = np.zeros_like(own := arrays[f"row_{name}"])
        for start, count in zip(starts, counts, strict=True) if own.size else ():
            pooled[start : start + count] = pipeline.classifier.subject_flaws(own[start : start + count], count[None])
    header["impostors"] = asdict(
        _impostors(header.pop("normalisation"), header.pop("calibration"), pipeline, len(counts))
    )
    return arrays | {"header": json_array(header)}


def _impostors(usual: dict[str, Any], curve: dict[str, Any], pipeline: Pipeline, subjects: int) -> ImpostorModel:
    """One that asks as much of a probe as the old normalisation and calibration did, at a rate of 1%."""
    mean, spread, prior = usual["mean"], usual["spread"], pipeline.prior
    flaws = prior.lift, prior.widening, prior.allowance, prior.slack
    if pipeline.feature.has_views and not usual["centres_on_best"]:
        # Those were measured at the first views alone. Each probe's own cohort shows the mean for all of them.
        spread *= math.exp(fitted.CAUTION * fitted.SPREAD_DOUBT)
        return ImpostorModel(mean, spread, fitted.TAIL, subjects * spread, *flaws)
    rarity, score = math.log(100 * max(subjects, 1)), threshold(0.01, subjects)
    level = np.interp(rarity, curve["rarities"], curve["levels"])
    level += curve["tail_scale"] * max(rarity - curve["rarities"][-1], 0)
    tail = max(float(level - score) / score**2, 0)
    return ImpostorModel(mean, spread * min(float(level) / score, 1), tail, 0, *flaws)
