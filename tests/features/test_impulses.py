import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from nearspan import datasets
from nearspan.evaluation.protocols import salt_and_pepper
from nearspan.features.impulses import without_impulses

FACE = np.asarray(datasets.face(0, 0))


def error(picture, truth):
    return np.abs(picture.astype(int) - truth).mean()


@pytest.mark.parametrize("density", [0.05, 0.3, 0.6, 0.8])
def test_specks_are_filled_in_from_their_neighbours(density):
    noisy = salt_and_pepper(FACE, density)
    assert error(without_impulses(noisy), FACE) < error(noisy, FACE) / 8


def test_a_clean_picture_with_black_shadows_and_burnt_highlights_is_untouched():
    harsh = np.clip(6 * (FACE.astype(int) - FACE.mean()) + 128, 0, 255).astype(np.uint8)
    soft = ((harsh[:, 1:].astype(int) + harsh[:, :-1]) // 2).astype(np.uint8)
    assert {0, 255} <= set(soft.ravel().tolist())
    assert without_impulses(soft) is soft


def test_a_black_shadow_stays_black_under_noise():
    shaded = FACE.copy()
    shaded[:, :40] = 0
    assert without_impulses(salt_and_pepper(shaded, 0.4))[:, :35].mean() < 2


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.sampled_from([0, 255, 7, 200])))
def test_only_black_and_white_pixels_ever_change(picture):
    cleaned, ordinary = without_impulses(picture), (picture > 0) & (picture < 255)
    assert cleaned.dtype == np.uint8
    assert np.array_equal(cleaned[ordinary], picture[ordinary])
