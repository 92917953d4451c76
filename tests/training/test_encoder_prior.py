"""The rate holds for any encoder, on made-up embeddings."""

import numpy as np
import pytest

from nearspan.core.arrays import records, unit
from nearspan.core.recipe import ImpostorCosines, Recipe
from nearspan.training.trainer import train
from tests.support.galleries import labels_of, named, vectors

LENGTH = 64


def embeddings(labels, impostor_mean, seed=0):
    """People who share so much of their direction."""
    own = unit(vectors(labels, seed, noise=0.5, length=LENGTH))
    x = np.sqrt(1 - impostor_mean) * own + np.sqrt(impostor_mean / LENGTH)
    return records(embedding=x.astype(np.float32), flaws=np.zeros((len(x), 2), np.float32))


def measured(impostor_mean):
    x = unit(embeddings(np.arange(5000, 5600), impostor_mean)["embedding"])
    cosines = (x @ x.T)[np.triu_indices(len(x), 1)]
    return ImpostorCosines(float(cosines.mean()), float(cosines.std()))


def rates(figures, impostor_mean, subjects):
    """Members and strangers named, over several galleries of one sample each."""
    recipe = Recipe("face", "auto", "network", "none", "mean", None, False, encoder_figures=figures)
    strangers, found = embeddings(np.arange(10_000, 10_400), impostor_mean), []
    for first in range(0, 800, 100):
        labels = first + np.arange(subjects)
        index = train(recipe, embeddings(labels, impostor_mean), labels).index
        members = embeddings(labels_of(labels, 40 // subjects), impostor_mean, seed=1)
        found.append((named(index, members), named(index, strangers)))
    return np.mean(found, axis=0)


@pytest.mark.parametrize("subjects", [1, 4, 40])
@pytest.mark.parametrize("impostor_mean", [0.0, 0.34])
def test_a_measured_encoder_names_members_and_keeps_the_rate(impostor_mean, subjects):
    members, strangers = rates(measured(impostor_mean), impostor_mean, subjects)
    assert members >= 0.95
    assert strangers <= 0.02


@pytest.mark.parametrize("subjects", [10, 40])
@pytest.mark.parametrize(("shift", "stretch"), [(0.3, 1), (0, 2.5), (-0.15, 1), (0, 0.5)])
def test_a_gallery_corrects_figures_that_are_wrong_either_way(shift, stretch, subjects):
    right = measured(0.0)
    members, strangers = rates(ImpostorCosines(right.mean + shift, right.deviation * stretch), 0.0, subjects)
    assert members >= 0.95
    assert strangers <= 0.02


@pytest.mark.parametrize("subjects", [1, 4, 40])
def test_two_poor_pictures_are_not_alike_for_being_poor(subjects):
    def spoiled(labels, seed=0):
        poor = embeddings(labels, 0.5, seed)
        poor["flaws"][:, 0] = np.sqrt(0.3)  # What the shared part adds to the cosine of one pair in a hundred.
        return poor

    recipe = Recipe("face", "auto", "network", "none", "mean", None, False, encoder_figures=measured(0.0))
    labels, strangers = np.arange(subjects), spoiled(np.arange(10_000, 10_400))
    index = train(recipe, np.concatenate([spoiled(labels[:1]), embeddings(labels, 0.0)[1:]]), labels).index
    assert named(index, strangers) <= 0.02
    assert named(index, spoiled(labels_of([0], 40), seed=1)) >= 0.9
    strangers["flaws"] = 0
    assert named(index, strangers) > 0.1


@pytest.mark.parametrize("subjects", [4, 40])
def test_a_gallery_whose_faces_are_far_more_alike_than_the_figures_say_corrects_them(subjects):
    members, strangers = rates(measured(0.0), 0.6, subjects)
    assert members >= 0.8
    assert strangers <= 0.02
