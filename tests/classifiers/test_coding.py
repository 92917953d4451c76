import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.classifiers.dictionary import Dictionary

counts = st.lists(st.integers(1, 9), min_size=1, max_size=5).map(np.array)


def drawn(counts, dims, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(counts.sum(), dims)).astype(np.float32), rng.normal(size=(6, dims)).astype(np.float32)


@given(counts, st.integers(1, 12))
def test_errors_are_what_each_subjects_part_of_the_code_misses(counts, dims):
    samples, probes = drawn(counts, dims)
    dictionary, labels = Dictionary.of(samples, counts), np.repeat(np.arange(len(counts)), counts)
    sparse, ridged = dictionary.sparse_codes(probes), dictionary.collaborative_codes(probes, 0.1)
    for label in range(len(counts)):
        own = labels == label
        missed = [((probes - codes[:, own] @ samples[own]) ** 2).sum(1) for codes in (sparse, ridged)]
        assert dictionary.sparse_errors(probes)[:, label] == pytest.approx(missed[0], rel=1e-3, abs=1e-3)
        times_norm = dictionary.collaborative_errors(probes, 0.1)[:, label] * (ridged[:, own] ** 2).sum(1)
        assert times_norm == pytest.approx(missed[1], rel=1e-3, abs=1e-3)


def test_a_sparse_mixture_is_recovered_at_any_scale():
    samples, _ = drawn(np.array([100]), 40)
    truth = np.zeros(100, np.float32)
    truth[[3, 50, 77]] = 1, -2, 0.5
    for scale in (1e-3, 1, 1e3):
        codes = Dictionary.of(samples, np.array([100])).sparse_codes(scale * truth[None] @ samples)
        assert codes[0] / scale == pytest.approx(truth, abs=0.01)


def test_a_probes_code_does_not_depend_on_its_batch():
    samples, probes = drawn(np.array([30]), 8)
    dictionary = Dictionary.of(samples, np.array([10, 20]))
    assert dictionary.sparse_codes(probes[:1]) == pytest.approx(dictionary.sparse_codes(probes)[:1], abs=1e-4)


@pytest.mark.parametrize("fill", [0, 1])
def test_copies_and_zeros_give_finite_errors(fill):
    dictionary, probes = Dictionary.of(np.full((4, 6), fill, np.float32), np.array([2, 2])), np.eye(2, 6) * [[1], [0]]
    assert np.isfinite(dictionary.sparse_errors(probes)).all()
    assert np.isfinite(dictionary.collaborative_errors(probes, 0.01)).all()
