"""Seeded galleries for the core's tests: any subject, in as many takes as wanted."""

import io

import numpy as np
from scipy import ndimage

from nearspan.core.recipe import Choices
from nearspan.index.index import Index
from nearspan.recipes.kinds import MODALITIES
from nearspan.recipes.pipeline import Pipeline
from nearspan.recipes.resolution import resolve
from nearspan.training.trainer import train

NONE = np.empty(0, np.int64)


def labels_of(subjects, takes):
    return np.repeat(np.asarray(subjects), takes)


def vectors(labels, seed=0, noise=0.5, length=64):
    """Like a network's embeddings: a centre for each subject, and noise for each take."""
    subjects, which = np.unique(labels, return_inverse=True)
    centres = np.stack([np.random.default_rng([1, subject]).standard_normal(length) for subject in subjects])
    takes = np.random.default_rng([2, seed]).standard_normal((len(labels), length))
    return (centres[which] + noise * takes).astype(np.float32)


def pictures(labels, size, seed=0, noise=0.5):
    """A pattern that everyone shares, one for each subject, and one for each take."""
    width, height = size
    shared = np.random.default_rng(3).standard_normal(width * height)
    fields = (shared + vectors(labels, seed, noise, width * height)).reshape(-1, height, width)
    smooth = ndimage.gaussian_filter(fields, 1.2, axes=(1, 2))
    return np.clip(128 + 110 * smooth, 0, 255).astype(np.uint8)


def resolve_for(choices, kind, shape, counts):
    return resolve(choices, MODALITIES[kind](), shape, counts)


def frame(pixels, recipe):
    """A kept region as the recipe's input."""
    return Pipeline(recipe).feature.prepare(MODALITIES[recipe.kind]().restored(pixels))


def recipe_for(labels, kind="vector", shape=(64,), **choices):
    return resolve_for(Choices(**choices), kind, shape, np.unique(labels, return_counts=True)[1])


def trained_on(x, labels, kind="vector", ids=None, **choices):
    return train(recipe_for(labels, kind, x.shape[1:], **choices), x, labels, ids)


def stored(index):
    """The index after a trip through an npz file."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **index.to_arrays())
    file.seek(0)
    return Index.from_arrays(np.load(file, allow_pickle=False))


def enroll(index, x, labels, first_id):
    index.update(NONE, first_id + np.arange(len(labels)), labels, index.project_samples(x))


def named(index, x, rate=None):
    """The share of probes that get any name."""
    return np.mean(index.search(x, 1).scores[:, 0] >= index.threshold(rate))


def rank1(index, x, labels):
    return np.mean(index.search(x, 1).labels[:, 0] == labels)
