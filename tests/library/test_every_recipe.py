"""One contract, over every combination of representation, projection and classifier."""

import json
from dataclasses import asdict
from itertools import product
from typing import get_args

import numpy as np
import pytest

from nearspan.core.recipe import ClassifierName, ProjectionName
from nearspan.training.trainer import train
from tests.support.galleries import NONE, enroll, labels_of, named, pictures, rank1, recipe_for, stored, vectors

SUBJECTS = 7 * np.arange(12) + 3
STAGES = [
    ("image", {"representation": r, "projection": p, "classifier": c, "size": (24, 20)})
    for r, p, c in product(("pixels", "nom", "texture"), get_args(ProjectionName), get_args(ClassifierName))
]
PRESETS = [
    (kind, {"method": method})
    for kind, method in product(("face", "face_crop", "knuckle", "image", "vector"), ("auto", "mnsmc", "nomr"))
    if (kind, method) != ("vector", "nomr")
]
CODED_BLOCKS = [("face_crop", {"projection": "pca", "dims": 12, "classifier": "crc"})]


def title(case):
    return "-".join([case[0], *(value for value in case[1].values() if isinstance(value, str))])


def maker(recipe):
    if recipe.size is None:
        return lambda labels, seed: vectors(labels, seed, noise=0.3)
    return lambda labels, seed: pictures(labels, recipe.size, seed, noise=0.3)


@pytest.mark.parametrize("case", STAGES + PRESETS + CODED_BLOCKS, ids=title)
def test_a_recipe_trains_is_stored_and_follows_the_gallery(case):
    kind, choices = case
    labels = labels_of(SUBJECTS, 4)
    recipe = recipe_for(labels, kind, (64,) if kind == "vector" else (20, 24), **choices)
    make, ids = maker(recipe), 1000 - 5 * np.arange(len(labels))
    samples, probes = make(labels, 0), make(SUBJECTS, 1)
    trained = train(recipe, samples, labels, ids)
    json.dumps([asdict(trained.index.recipe), asdict(trained.quality)], allow_nan=False)

    index, before = stored(trained.index), trained.index.search(probes, 3)
    after = index.search(probes, 3)
    assert index.recipe == trained.index.recipe
    assert index.threshold() == trained.index.threshold()
    assert np.mean(after.labels[:, 0] == SUBJECTS) > 0.9
    assert np.array_equal(after.labels, before.labels)
    assert after.scores == pytest.approx(before.scores, abs=1e-3)
    assert np.isfinite([after.scores, after.distances]).all()
    assert (np.diff(after.scores) <= 0).all()
    assert index.verify(probes[:1], after.labels[0, 0]) == pytest.approx(after.scores[0, 0], rel=1e-3)
    assert index.search(samples[:2], 1).sample_ids[:, 0].tolist() == ids[:2].tolist()
    assert index.search(samples[:4], 2, combine=True).labels.shape == (1, 2)

    newcomer = labels_of([5], 4)
    enroll(index, make(newcomer, 2), newcomer, 2000)
    assert index.samples_of(5).tolist() == [2000, 2001, 2002, 2003]
    assert rank1(index, make(newcomer, 2), newcomer) == 1

    index.update(ids[:4], NONE, NONE, index.project_samples(samples[:0]))
    assert set(stored(index).search(probes[:1], 99).labels[0]) == {5, *SUBJECTS[1:]}


@pytest.mark.parametrize("case", PRESETS, ids=title)
@pytest.mark.parametrize("subjects", [1, 2, 3])
def test_a_preset_turns_strangers_away_from_a_tiny_gallery_and_serves_later_subjects(case, subjects):
    kind, choices = case
    labels, later = labels_of(range(subjects), 3), labels_of(range(20, 35), 3)
    recipe = recipe_for(labels, kind, (64,) if kind == "vector" else (20, 24), **choices)
    make = maker(recipe)
    trained = train(recipe, make(labels, 0), labels)
    index, strangers = trained.index, make(np.arange(100, 120), 1)
    assert (index.recipe.projection, index.recipe.centre) == ("none", False)
    assert not trained.quality.calibrated
    assert "unknown" in trained.quality.note
    assert named(index, strangers) == 0

    enroll(index, make(later, 2), later, 100)
    assert rank1(index, make(later[::3], 3), later[::3]) == 1
    assert named(index, strangers) == 0


@pytest.mark.parametrize("projection", get_args(ProjectionName))
@pytest.mark.parametrize("classifier", get_args(ClassifierName))
@pytest.mark.parametrize("value", [0, 1, 3e38, 1e-40])
def test_scores_stay_finite_when_every_sample_is_the_same(projection, classifier, value):
    for labels in (labels_of([0, 1], 2), labels_of(range(10), 2)):
        x = np.full((len(labels), 5), value, np.float32)
        with np.errstate(all="raise", under="ignore"):
            index = train(recipe_for(labels, shape=(5,), projection=projection, classifier=classifier), x, labels).index
            matches = index.search(np.vstack([x[:1], -x[:1], np.eye(5, dtype=np.float32)]))
        assert np.isfinite([matches.scores, matches.distances]).all()
        assert np.isfinite(index.threshold())
