import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from nearspan import datasets
from nearspan.core.arrays import unit
from nearspan.core.recipe import Choices
from nearspan.features import Framing
from nearspan.features.face_maps import HEIGHT, WIDTH, Edges, Grain
from nearspan.features.face_texture import CropTexture, PhotoTexture
from nearspan.training.trainer import Training
from tests.support.galleries import frame, labels_of, named, resolve_for, trained_on

KINDS = [CropTexture, PhotoTexture]
SUBJECTS = range(12)


def crops(subjects, takes):
    faces = (datasets.face(subject, take) for subject in subjects for take in takes)
    return np.stack([np.asarray(face.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)) for face in faces])


@pytest.fixture(scope="module")
def index():
    return trained_on(crops(SUBJECTS, range(4)), labels_of(SUBJECTS, 4), "face_crop").index


@pytest.mark.parametrize("source", [Edges, Grain])
@given(seed=st.integers(0, 2**32))
def test_mirroring_the_maps_is_mirroring_the_picture(source, seed):
    logs = np.random.default_rng(seed).standard_normal((1, HEIGHT, WIDTH), np.float32)
    maps = source()
    np.testing.assert_allclose(source.mirrored(maps(logs)), maps(logs[..., ::-1].copy()), atol=1e-3)


@pytest.mark.parametrize("source", [Edges, Grain])
@given(exposure=st.floats(-2, 2), gamma=st.floats(0.5, 2))
def test_the_maps_ignore_exposure_and_gamma(source, exposure, gamma):
    logs = np.random.default_rng(0).standard_normal((1, HEIGHT, WIDTH), np.float32)
    maps = source()
    np.testing.assert_allclose(maps(gamma * logs + exposure), maps(logs), atol=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (16, 16), (384, 17)])
def test_at_any_size_a_probes_first_view_is_the_sample(kind, size):
    pictures = np.random.default_rng(0).integers(0, 256, (2, *size[::-1]), np.uint8)
    texture = kind(Framing(size))
    samples = texture.samples(pictures)
    assert samples.dtype == np.float32
    assert samples.shape[2:] == (len(texture.weights), kind.layout.preset.dims)
    np.testing.assert_allclose(texture.probes(pictures)[:, 0], samples[:, 0], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_flat_picture_has_no_texture(kind, level):
    flat = np.full((1, HEIGHT, WIDTH), level, np.uint8)
    assert np.abs(kind(Framing((WIDTH, HEIGHT))).probes(flat)).max() < 0.01


@pytest.mark.parametrize("subjects", [3, 12])
def test_what_all_faces_have_in_common_plays_no_part_whether_or_not_a_space_is_learned(subjects):
    pipeline = trained_on(crops(range(subjects), range(2)), labels_of(range(subjects), 2), "face_crop").index.pipeline
    features, common = unit(pipeline.feature.samples(crops([50], [0]))), pipeline.feature.common
    assert np.allclose(pipeline.space.project(features + common[:, 3]), pipeline.space.project(features), atol=1e-3)


def test_the_second_copy_of_a_photos_face_is_its_mirror_image():
    face, texture = crops([0], [0]), PhotoTexture(Framing((WIDTH, HEIGHT)))
    np.testing.assert_allclose(texture.samples(face)[:, 1], texture.samples(face[..., ::-1])[:, 0], atol=1e-3)


def test_a_scarf_leaves_the_upper_blocks_as_they_were():
    face, texture = crops([0], [0]), CropTexture(Framing((WIDTH, HEIGHT)))
    covered = face.copy()
    covered[:, 2 * HEIGHT // 3 :] = 60
    cosines = np.vecdot(unit(texture.samples(face)), unit(texture.samples(covered))).ravel()
    assert np.mean(cosines > 0.98) >= 0.4
    assert cosines.min() < 0.5


@pytest.mark.parametrize("rows", [slice(10, 33), slice(45, 68)], ids=["sunglasses", "scarf"])
def test_a_face_with_a_third_covered_is_still_ranked_first(index, rows):
    probes = crops(SUBJECTS, [9])
    probes[:, rows] = 20
    assert index.search(probes, 1).labels[:, 0].tolist() == list(SUBJECTS)


def test_a_face_that_is_lit_from_one_side_and_off_by_two_pixels_is_still_named(index):
    probes = (np.roll(crops(SUBJECTS, [9]), (1, -2), (1, 2)) * np.linspace(0.15, 1, WIDTH)).astype(np.uint8)
    assert index.search(probes, 1).labels[:, 0].tolist() == list(SUBJECTS)
    assert named(index, probes) >= 0.9


def test_a_subject_of_many_faces_takes_no_probes_from_subjects_of_two(shared_data):
    paths = sorted((shared_data / "orl").glob("*/*"))
    labels, take = np.divmod(np.arange(len(paths)), 10)
    recipe = resolve_for(Choices(), "face_crop", (112, 92), np.full(20, 2))
    inputs = np.stack([frame(np.asarray(Image.open(path)), recipe) for path in paths])
    rates = []
    for large in range(0, 20, 4):
        members = (labels >= large) & (labels < large + 20)
        probes = members & (take >= 5) & (labels != large)
        for enrolled in (members & (take < 2), members & ((take < 2) | (labels == large))):
            matcher = Training(recipe, inputs[enrolled], labels[enrolled]).matcher()
            best = matcher.rows.labels[
                matcher.compare(matcher.pipeline.project_probes(inputs[probes])[:, None]).best.argmax(1)
            ]
            rates.append(np.mean(best == labels[probes]))
    even, uneven = np.reshape(rates, (-1, 2)).mean(0)
    assert uneven >= even - 0.02
