import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.recipe import Choices
from nearspan.errors import InvalidRequest, NotEnoughSamples
from nearspan.training.trainer import outgrown
from tests.support.galleries import resolve_for

SHAPES = {"face_crop": (192, 168), "knuckle": (110, 220), "image": (300, 150), "vector": (256,)}


def resolved(kind="face_crop", counts=(10,) * 38, **choices):
    return resolve_for(Choices(**choices), kind, SHAPES[kind], np.array(counts, int))


def test_mnsmc_is_the_published_recipe():
    face, knuckle = resolved(method="mnsmc"), resolved("knuckle", method="mnsmc")
    assert (face.representation, face.projection, face.classifier) == ("pixels", "mnsmc", "lrc")
    assert (face.size, face.equalize, face.pca_dims, face.dims, face.neighbors) == ((32, 32), False, 150, 100, 2)
    assert (knuckle.size, knuckle.equalize, knuckle.neighbors, knuckle.centre) == ((110, 55), True, 10, False)


def test_subjects_with_as_many_samples_as_dimensions_get_the_ridge_form():
    recipe = resolved("vector", (200,) * 10, method="mnsmc")
    assert (recipe.classifier, recipe.ridge) == ("rrc", 0.3)


def test_other_pictures_keep_their_shape():
    width, height = resolved("image").size
    assert height == 2 * width


def test_dimensions_are_lowered_to_what_the_gallery_can_fill():
    recipe = resolved(counts=(2,) * 3, method="mnsmc", projection="lda")
    assert (recipe.pca_dims, recipe.dims) == (3, 2)


def test_one_large_subject_does_not_widen_the_spans():
    assert resolved(counts=(60, 5)).directions == resolved(counts=(60,) + (5,) * 37).directions == 5


@pytest.mark.parametrize(
    ("kind", "choices", "named"),
    [
        ("face_crop", {"projection": "nomr"}, "method"),
        ("face_crop", {"classifier": "svm"}, "classifier"),
        ("face_crop", {"dims": 0}, "dims"),
        ("face_crop", {"dims": 50, "pca_dims": 20}, "pca_dims"),
        ("face_crop", {"projection": "none", "dims": 20}, "projection"),
        ("face_crop", {"ridge": float("nan")}, "ridge"),
        ("face_crop", {"false_match_rate": 0}, "false_match_rate"),
        ("face_crop", {"size": (8, 8)}, "size"),
        ("face_crop", {"method": "mnsmc", "size": (5000, 32)}, "size"),
        ("face_crop", {"rank": 5}, "nom"),
        ("face_crop", {"method": "nomr", "size": (32, 40), "rank": 33}, "rank"),
        ("vector", {"method": "nomr"}, "pictures"),
        ("vector", {"size": (16, 16)}, "size"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_by_name(kind, choices, named):
    with pytest.raises(InvalidRequest, match=named):
        resolved(kind, **choices)


@pytest.mark.parametrize(
    ("counts", "choices", "way_out"),
    [
        ((), {}, "Enrol"),
        ((1,) * 20, {"method": "mnsmc"}, "nomr"),
        ((5,), {"projection": "lda"}, "two or more subjects"),
    ],
)
def test_too_few_samples_are_refused_with_a_way_out(counts, choices, way_out):
    with pytest.raises(NotEnoughSamples, match=way_out):
        resolved(counts=counts, **choices)


@given(st.sampled_from(list(SHAPES)), st.lists(st.integers(1, 300), min_size=1, max_size=30))
def test_auto_fits_every_gallery(kind, counts):
    recipe = resolved(kind, counts)
    assert (recipe.dims is None) == (recipe.projection == "none")
    assert recipe.projection == "none" or len(counts) >= 10


def test_a_growing_gallery_retrains_rarely_but_is_never_far_ahead_of_its_model():
    trained = [1]
    for subjects in range(2, 100_001):
        if outgrown(trained[-1], 5 * trained[-1], subjects, 5 * subjects):
            trained.append(subjects)
    assert 10 in trained
    assert sum(trained) < 7 * 100_000
    assert trained[-1] > 100_000 / 1.2


def test_a_gallery_that_shrinks_or_stands_still_has_not_outgrown_its_model():
    assert not outgrown(1, 1, 1, 1)
    assert not outgrown(40, 200, 30, 150)
    assert not outgrown(40, 200, 41, 205)


def test_a_very_large_face_gallery_keeps_fewer_dimensions_unless_told_otherwise():
    counts = (5,) * 33_000
    assert resolved(counts=counts).dims == 32 < resolved().dims
    assert resolved(counts=counts, dims=100).dims == 100
