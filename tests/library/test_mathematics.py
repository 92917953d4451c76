"""Properties of the representations, the spans and the scatters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from nearspan.classifiers.subspaces import span_templates
from nearspan.core.arrays import places, spans, unit
from nearspan.features import Framing
from nearspan.features.filters import gabor_matrix
from nearspan.features.nom import nearest_orthogonal
from nearspan.features.oriented_texture import KnuckleTexture
from nearspan.projections.directions import difference_directions
from nearspan.projections.scatters import subspace_scatters
from tests.support.galleries import labels_of, pictures, rank1, trained_on

generators = st.integers(0, 2**32).map(np.random.default_rng)
sides = st.integers(2, 12)


@given(generators, sides, sides, st.integers(1, 12))
def test_a_nom_is_the_svd_with_unit_singular_values_whatever_the_brightness(rng, height, width, rank):
    image = rng.integers(0, 256, (1, height, width)).astype(float)
    u, _, vt = np.linalg.svd(image, full_matrices=False)
    assert nearest_orthogonal(0.3 * image, rank) == pytest.approx(u[..., :rank] @ vt[:, :rank], abs=1e-4)


@given(generators, st.integers(1, 5))
def test_a_nom_drops_the_directions_that_carry_nothing(rng, rank):
    image = rng.integers(0, 7, (1, 12, rank)) @ rng.integers(0, 7, (1, rank, 9))
    assert (nearest_orthogonal(image) ** 2).sum() == pytest.approx(np.linalg.matrix_rank(image[0]), abs=1e-3)


@given(generators, sides, sides, st.sampled_from([0.01, 0.3, 5]))
def test_templates_give_the_error_of_ridge_regression(rng, count, dims, ridge):
    samples, probe = unit(rng.standard_normal((count, dims))), unit(rng.standard_normal(dims))
    rebuilt = np.linalg.solve(samples @ samples.T + ridge * np.eye(count), samples @ probe) @ samples
    kept = span_templates(samples, ridge, count) @ probe
    assert 1 - kept @ kept == pytest.approx(((probe - rebuilt) ** 2).sum(), abs=1e-5)


@given(generators, sides)
def test_a_span_ignores_the_order_of_its_samples_and_their_copies(rng, count):
    samples = unit(rng.standard_normal((count, 30))).astype(np.float32)
    one, other = span_templates(samples, 0, 99), span_templates(rng.permutation(np.vstack([samples, samples])), 0, 99)
    assert one.T @ one == pytest.approx(other.T @ other, abs=1e-4)


@given(generators)
def test_mnsmc_beats_any_random_projection_on_its_own_criterion(rng):
    scatters = subspace_scatters(unit(rng.standard_normal((24, 10))), labels_of(range(8), 3), 2)
    best, other = difference_directions(scatters)[:, :4], np.linalg.qr(rng.standard_normal((10, 4)))[0]
    margin = scatters.between - scatters.within
    assert np.trace(best.T @ margin @ best) >= np.trace(other.T @ margin @ other)


@given(generators)
def test_copies_of_a_sample_never_rebuild_each_other(rng):
    x, labels = unit(rng.standard_normal((12, 10))), labels_of(range(4), 3)
    doubled = subspace_scatters(np.repeat(x, 2, axis=0), np.repeat(labels, 2), 2, origins=labels_of(range(12), 2))
    assert doubled.within == pytest.approx(subspace_scatters(x, labels, 2).within, abs=1e-4)


@given(generators, st.integers(2, 40), st.floats(0.5, 6))
def test_a_gabor_matrix_of_no_frequency_is_a_gaussian_blur(rng, size, sigma):
    line = rng.standard_normal(size)
    blurred = gabor_matrix(size, np.arange(size, dtype=float), sigma) @ line
    assert blurred == pytest.approx(ndimage.gaussian_filter1d(line, sigma), abs=1e-3)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4)), min_size=1))
def test_runs_and_places_agree_with_plain_loops(runs):
    starts, counts = np.array(runs).T
    assert spans(starts, counts).tolist() == [start + i for start, count in runs for i in range(count)]
    assert places(starts).tolist() == [list(starts[:i]).count(start) for i, start in enumerate(starts)]


@given(st.integers(16, 120), st.integers(16, 120))
def test_texture_ignores_brightness_and_contrast_and_its_first_view_is_the_sample(width, height):
    texture, dim = KnuckleTexture(Framing((width, height))), pictures([0], (width, height)) // 2
    assert texture.probes(2 * dim + 1)[:, :1] == pytest.approx(texture.samples(dim), abs=2e-3)


def test_a_knuckle_that_slipped_along_the_finger_is_still_known():
    subjects = np.arange(30)
    samples, probes = (pictures(subjects, (150, 70), seed) for seed in (0, 1))
    index = trained_on(samples[:, 8:63, 20:130], subjects, "knuckle").index
    assert rank1(index, probes[:, 3:58, 37:147], subjects) == 1
