from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from benchmarks.pasted import backdrop, paste, pasted_faces
from nearspan import datasets
from nearspan.core.recipe import Choices
from nearspan.errors import NoFaceFound, SeveralFaces
from nearspan.evaluation.protocols import salt_and_pepper
from nearspan.faces import (
    NOMINAL_LANDMARKS,
    Face,
    aligned,
    choose_subject,
    find_faces,
    inner_box,
    judgeable,
    quality_warnings,
    register,
)
from nearspan.faces.registration import FACE_SIDE, REGION_SIDE
from nearspan.training.trainer import train
from tests.support.galleries import frame, resolve_for


def scene(*heads, size=(480, 360)):
    """Heads (subject, x, y, zoom, clockwise roll) on a plain wall."""
    picture = Image.new("L", size, 90)
    for subject, x, y, zoom, roll in heads:
        head = datasets.face(subject, 0)
        head = head.resize((round(head.width * zoom), round(head.height * zoom)), Image.Resampling.BICUBIC)
        head = head.rotate(-roll, Image.Resampling.BICUBIC, expand=True, fillcolor=90)
        picture.paste(head, (x - head.width // 2, y - head.height // 2))
    return picture


def warnings_of(picture):
    face = find_faces(picture)[0]
    return " ".join(quality_warnings(register(picture, face), face))


@pytest.mark.parametrize(("x", "y", "zoom", "roll"), [(90, 250, 0.8, 12), (330, 170, 2.2, -15), (250, 150, 1.4, 28)])
def test_a_face_is_registered_alike_wherever_it_is_and_however_it_leans(x, y, zoom, roll):
    (plain,) = find_faces(scene((0, 240, 180, 1, 0)))
    (moved,) = find_faces(scene((0, x, y, zoom, roll)))
    expected = Face(x, y, zoom, roll).adjusted(plain.x - 240, plain.y - 180, plain.size, plain.roll)
    assert np.hypot(moved.x - expected.x, moved.y - expected.y) < 0.04 * expected.size
    assert moved.size == pytest.approx(expected.size, rel=0.06)
    assert moved.roll == pytest.approx(expected.roll, abs=4)


def test_every_face_is_found_the_largest_first_within_the_callers_bounds():
    picture = scene((0, 70, 180, 0.6, 0), (1, 210, 180, 1.6, 0), (2, 390, 180, 1, 0))
    faces = find_faces(picture)
    assert [face.x for face in faces] == pytest.approx([210, 390, 70], abs=8)
    assert [face.x for face in find_faces(picture, max_faces=2)] == [face.x for face in faces[:2]]
    assert len(find_faces(picture, min_face=1.25 * faces[1].size)) == 1


def test_a_lone_face_that_is_small_for_its_picture_is_found_even_in_a_hurry():
    (face,) = find_faces(scene((0, 800, 600, 0.45, 0), size=(1000, 750)), hurried=True)
    assert (face.x, face.y) == pytest.approx((800, 600), abs=6)


@pytest.mark.parametrize(
    "picture",
    [
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 260), np.uint8)),
        backdrop(np.random.default_rng(0)),
        Image.new("RGB", (1, 1)),
        Image.new("L", (5000, 31)),
        Image.new("L", (24, 24)),
    ],
    ids=["noise", "clouds", "dot", "strip", "thumbnail"],
)
def test_a_picture_of_no_face_has_none(picture):
    assert find_faces(picture) == []


def test_knuckles_seldom_pass_for_a_face_and_never_for_a_sure_one():
    mistakes = [face for subject in range(20) for face in find_faces(datasets.knuckle(subject, 0))]
    assert len(mistakes) <= 1
    assert all(face.confidence < 1 for face in mistakes)


def test_threads_find_what_one_thread_finds():
    pictures = [datasets.photo(subject, 0) for subject in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = [faces[0].box(320, 240) for faces in pool.map(find_faces, pictures)]
    assert together == [find_faces(picture)[0].box(320, 240) for picture in pictures]


@given(size=st.floats(30, 300), roll=st.floats(-45, 45), across=st.floats(-0.4, 0.4), down=st.floats(-0.4, 0.4))
def test_a_point_of_the_face_lands_on_its_own_place_in_the_region(size, roll, across, down):
    face = Face(201.3, 198.6, size, roll)
    point, (ys, xs) = face.adjusted(across, down, 1, 0), np.mgrid[:400, :400] + 0.5
    spot = 255 * np.exp(-0.5 * (np.hypot(xs - point.x, ys - point.y) / (0.05 * size)) ** 2)
    region = register(Image.fromarray(spot.astype(np.uint8)), face).astype(float)
    centre = (np.mgrid[:REGION_SIDE, :REGION_SIDE] + 0.5).reshape(2, -1) @ region.ravel() / region.sum()
    assert centre == pytest.approx(REGION_SIDE / 2 + FACE_SIDE * np.array([down, across]), abs=0.5)


@given(x=st.floats(-200, 300), y=st.floats(-200, 300), size=st.floats(10, 500))
def test_a_face_at_or_past_the_edge_keeps_its_colour_and_gets_a_box_inside_the_picture(x, y, size):
    face = Face(x, y, size, 10)
    region, box = register(Image.new("RGB", (90, 70), (200, 120, 40)), face), face.box(90, 70)
    assert region.shape == (REGION_SIDE, REGION_SIDE, 3)
    assert (region == (200, 120, 40)).all()
    assert 0 <= box.x < box.x + box.width <= 90
    assert 0 <= box.y < box.y + box.height <= 70


def test_the_subject_is_the_clearly_larger_face_even_off_centre():
    faces = find_faces(scene((0, 240, 180, 0.8, 0), (1, 390, 180, 1.4, 0)))
    assert choose_subject(faces, 480, 360).x == pytest.approx(390, abs=8)


def test_a_bystander_who_is_cut_by_the_edge_is_not_the_subject():
    faces = find_faces(scene((0, 48, 60, 1.2, 0), (1, 330, 200, 1.2, 0)))
    assert len(faces) == 2
    assert choose_subject(faces, 480, 360).x == pytest.approx(330, abs=8)


def test_equal_faces_are_ambiguous_even_with_one_in_the_middle():
    faces = find_faces(scene((0, 240, 180, 1, 0), (1, 390, 180, 1, 0)))
    with pytest.raises(SeveralFaces) as refusal:
        choose_subject(faces, 480, 360)
    assert refusal.value.extras["boxes"] == [list(face.box(480, 360)) for face in faces]


def test_no_face_points_to_face_crop():
    with pytest.raises(NoFaceFound, match="face_crop"):
        choose_subject([], 480, 360)


def test_a_good_face_has_no_warning_and_each_fault_has_its_own():
    good = scene((0, 240, 180, 1.5, 0))
    assert warnings_of(good) == ""
    assert "tiny" in warnings_of(scene((0, 240, 180, 0.45, 0)))
    assert "blurred" in warnings_of(good.filter(ImageFilter.GaussianBlur(4)))
    assert "burnt" in warnings_of(good.point(lambda level: min(2 * level, 255)))


def test_a_face_in_the_dark_is_warned_of():
    face = Face(240, 180, 120)
    dark = register(scene((0, 240, 180, 1.5, 0)).point(lambda level: level // 8), face)
    assert "dark" in " ".join(quality_warnings(dark, face))


def test_a_face_under_32_pixels_is_too_small_to_judge():
    assert [judgeable(Face(0, 0, size)) for size in (31.9, 32)] == [False, True]


def test_framing_removes_impulse_noise_for_the_default_and_not_for_the_papers_method():
    clean = np.asarray(datasets.face(0, 0))
    recipes = [resolve_for(Choices(method), "face_crop", clean.shape, np.full(3, 3)) for method in ("auto", "mnsmc")]
    auto, paper = (np.abs(frame(salt_and_pepper(clean, 0.6), r).astype(int) - frame(clean, r)).mean() for r in recipes)
    assert auto < 4 < 12 < paper


def test_pasted_scenes_depend_on_the_seed_alone():
    first, again, other = (paste(datasets.face(0, 0), np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.slow
def test_real_faces_pasted_into_scenes_are_recognised(shared_data):
    labels, enrolled = np.arange(400) // 10, np.arange(400) % 10 < 5
    recipe = resolve_for(Choices(), "face", (REGION_SIDE, REGION_SIDE), np.full(40, 5))
    # A missed face keeps a blank input, and so counts as wrong.
    inputs = np.zeros((400, *recipe.size[::-1]), np.uint8)
    for row, (_, picture) in enumerate(pasted_faces(shared_data / "orl", seed=1)):
        for face in find_faces(picture, max_faces=1):
            inputs[row] = frame(register(picture, face), recipe)
    index = train(recipe, inputs[enrolled], labels[enrolled]).index
    assert np.mean(index.search(inputs[~enrolled], 1).labels[:, 0] == labels[~enrolled]) >= 0.97


@pytest.mark.parametrize("backdrop_level", [18, 255], ids=["dim", "backlit"])
def test_the_cascades_find_a_face_in_shadow_where_they_find_it_in_light(backdrop_level):
    lit, dark = scene((0, 240, 180, 1, 0)), Image.new("L", (480, 360), backdrop_level)
    dark.paste(lit.point(lambda level: level // 6).crop((160, 90, 320, 270)), (160, 90))
    (expected,), (face,) = find_faces(lit), find_faces(dark)
    assert (face.x, face.y, face.size) == pytest.approx((expected.x, expected.y, expected.size), abs=4)


@given(size=st.floats(70, 110), roll=st.floats(-180, 180), x=st.floats(70, 90))
def test_landmarks_give_back_their_face_and_align_it(size, roll, x):
    face = Face(x, 80, size, roll)
    again = Face.from_landmarks(face.landmarks, np.zeros((2, 2)), 1)
    assert (again.x, again.y, again.size) == pytest.approx((x, 80, size), abs=1e-3)
    assert again.landmarks == pytest.approx(face.landmarks, abs=1e-3)
    picture = datasets.face(0, 0).resize((160, 160))
    level = aligned(register(picture, face), NOMINAL_LANDMARKS, (56, 68)).astype(int)
    assert np.abs(aligned(np.asarray(picture), face.landmarks, (56, 68)) - level).mean() < 1


def test_with_the_nominal_landmarks_the_aligned_face_is_the_inner_box():
    region = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
    inner = Image.fromarray(region).convert("L").resize((56, 68), Image.Resampling.BILINEAR, inner_box(160, 160))
    assert np.array_equal(aligned(region, NOMINAL_LANDMARKS, (56, 68)), inner)


def test_a_sure_bystander_at_the_edge_does_not_end_the_search_for_the_subject(shared_data):
    subject, bystander = find_faces(Image.open(shared_data / "photos" / "p022" / "03.jpg"))
    assert (subject.x, bystander.x) == pytest.approx((140, 199), abs=8)
