import subprocess
import sys

import numpy as np
import pytest

from nearspan.training.subset import MOST_SAMPLES, MOST_SUBJECTS, bounded_subset
from nearspan.training.trainer import train
from tests.support.galleries import labels_of, pictures, rank1, recipe_for, trained_on, vectors

LABELS = labels_of(range(20), 5)


def test_the_order_of_the_samples_does_not_matter():
    x, order, probes = vectors(LABELS), np.random.default_rng(0).permutation(100), vectors(np.arange(25), 1)
    one = trained_on(x, LABELS, method="mnsmc").index
    other = trained_on(x[order], LABELS[order], ids=order, method="mnsmc").index
    assert np.array_equal(one.search(probes).scores, other.search(probes).scores)


def test_progress_rises_to_one():
    heard = []
    train(recipe_for(LABELS), vectors(LABELS, noise=2), LABELS, progress=heard.append)
    assert heard == sorted(heard)
    assert 0 < heard[0] < 0.5
    assert heard[-1] == 1


def test_quality_names_a_mislabelled_sample_and_whom_it_looks_like():
    labels = LABELS.copy()
    labels[17] = 8
    quality = trained_on(vectors(LABELS), labels, ids=np.arange(100) + 500).quality
    assert (quality.measured, quality.calibrated, quality.probes) == (True, True, 100)
    assert [(s.sample, s.subject, s.looks_like) for s in quality.suspects if s.subject == 8] == [(517, 8, 3)]
    assert {quality.confusions[0].subject, quality.confusions[0].confused_with} == {3, 8}


def test_cross_validation_foretells_fresh_probes():
    labels, fresh = labels_of(range(40), 10), labels_of(range(40), 20)
    trained = trained_on(vectors(labels, noise=1.7), labels, method="mnsmc")
    probes = vectors(fresh, 1, noise=1.7)
    rejected = np.mean(trained.index.search(probes, 1).scores < trained.index.threshold())
    assert trained.quality.rank1 == pytest.approx(rank1(trained.index, probes, fresh), abs=0.1)
    assert trained.quality.rejected == pytest.approx(rejected, abs=0.1)


def test_near_copies_do_not_flatter_cross_validation():
    labels = labels_of(range(12), 2)
    shots = pictures(labels, (32, 32), noise=4)
    flicker = np.random.default_rng(0).integers(-1, 2, (5 * len(labels), 32, 32))
    bursts = np.clip(np.repeat(shots, 5, axis=0) + flicker, 0, 255).astype(np.uint8)
    quality = trained_on(bursts, np.repeat(labels, 5), "face_crop", method="mnsmc").quality
    assert (quality.near_copies, quality.probes) == (96, 24)
    assert quality.rank1 < 0.7


@pytest.mark.parametrize("labels", [np.arange(12), labels_of([0], 5)])
def test_a_gallery_too_small_to_measure_says_so(labels):
    quality = trained_on(vectors(labels), labels).quality
    assert (quality.measured, quality.rank1) == (False, None)
    assert "too small" in quality.note


@pytest.mark.parametrize("choices", [{}, {"method": "mnsmc"}, {"classifier": "lrc"}])
def test_a_subject_with_many_samples_does_not_attract_everyone(choices):
    labels = np.concatenate([labels_of([0], 60), labels_of(range(1, 15), 3), np.arange(15, 20)])
    index = trained_on(vectors(labels, noise=1), labels, **choices).index
    assert np.mean(index.search(vectors(np.arange(100, 600), 1, noise=1), 1).labels == 0) < 0.15


def test_a_large_gallery_is_studied_in_part_and_indexed_whole():
    labels = np.concatenate([labels_of([0], 3000), labels_of(range(1, 200), 3), np.arange(200, 900)])
    counts = np.bincount(labels[bounded_subset(labels, np.arange(len(labels)))])
    assert (counts.sum(), np.count_nonzero(counts)) == (MOST_SAMPLES, MOST_SUBJECTS)
    assert (counts[1:200] == 3).all()
    trained = trained_on(vectors(labels, noise=0.3), labels)
    assert rank1(trained.index, vectors(np.arange(900), 1, noise=0.3), np.arange(900)) == 1
    assert "500 of the 900" in trained.quality.note


def test_auto_keeps_the_cosine_for_embeddings():
    recipe = trained_on(vectors(LABELS), LABELS).index.recipe
    assert (recipe.projection, recipe.classifier, recipe.centre, recipe.standardize) == ("none", "nn", False, False)


def test_auto_tells_apart_vectors_that_differ_only_in_length():
    labels, rng = labels_of([1, 2, 3], 8), np.random.default_rng(0)
    x, probes = (labels[:, None] * [10, 2000] + rng.standard_normal((2, 24, 2)) * [0.5, 100]).astype(np.float32)
    assert rank1(trained_on(x, labels).index, probes, labels) == 1


def test_auto_learns_away_what_varies_within_every_subject():
    labels, rng = labels_of(range(30), 4), np.random.default_rng(0)
    lamps = rng.standard_normal((8, 64))
    x, probes = ((vectors(labels, seed) + 2 * rng.standard_normal((120, 8)) @ lamps).astype("f") for seed in (0, 1))
    assert rank1(trained_on(x, labels, classifier="nn").index, probes, labels) < 0.5
    assert rank1(trained_on(x, labels).index, probes, labels) > 0.9


def test_training_and_serving_need_no_scipy():
    script = "import sys, nearspan.training.trainer; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
