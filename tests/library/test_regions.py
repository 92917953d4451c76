import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from nearspan import datasets
from nearspan.core.domain import Box
from nearspan.core.recipe import Choices
from nearspan.errors import InvalidRequest, NoFaceFound, SeveralFaces
from nearspan.files.png import encode_png
from nearspan.recipes.kinds import MODALITIES
from nearspan.samples.regions import check_fits
from tests.files.pictures import GREY, STORED_FOR_ORIENTATION, oriented, saved
from tests.support.galleries import frame, resolve_for

KNUCKLE = datasets.knuckle(0, 0)
PUBLISHED = resolve_for(Choices(method="mnsmc"), "knuckle", (110, 220), np.full(30, 6))


def sample_region(data, kind, box=None):
    return MODALITIES[kind]().sample(data, box)


def probe_regions(data, kind, **options):
    return MODALITIES[kind]().probes(data, **options)


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def pair_of_faces():
    scene = Image.new("L", (640, 320), 95)
    for left in (80, 400):
        scene.paste(datasets.face(1, 0).resize((144, 168)), (left, 76))
    return saved(scene)


def test_a_small_crop_is_kept_exactly_and_a_probe_gets_the_same_region():
    assert np.array_equal(sample_region(saved(GREY), "face_crop").values, GREY)
    assert np.array_equal(probe_regions(saved(GREY), "face_crop")[0].values, GREY)


@pytest.mark.parametrize("size", [(165, 83), (440, 220), (3300, 1650)])
def test_a_knuckle_at_another_resolution_frames_alike(size):
    region = sample_region(saved(KNUCKLE.resize(size).convert("RGB"), "JPEG", quality=95), "knuckle")
    plain = replace(PUBLISHED, equalize=False)
    assert region.values.ndim == 2 and max(region.values.shape) == min(size[0], 384)
    assert difference(frame(region.values, plain), frame(np.asarray(KNUCKLE), plain)) < 1


def test_a_box_is_in_the_upright_picture():
    region = sample_region(oriented(STORED_FOR_ORIENTATION[6], 6, "PNG"), "image", Box(10, 20, 86, 40))
    assert np.array_equal(region.values, GREY[20:60, 10:])


@pytest.mark.parametrize("kind", ["image", "face"])
@pytest.mark.parametrize("box", [(-90, 0, 9, 9), (90, 0, 20, 9), (5, 5, 0, 9), (9, 9, -5, 5), (0, 0, 10**30, 9)])
def test_a_box_outside_the_picture_is_told_the_size(kind, box):
    with pytest.raises(InvalidRequest, match="96×112"):
        sample_region(saved(GREY), kind, Box(*box))


def test_a_very_different_shape_is_refused_and_a_near_one_is_not():
    check_fits((100, 100), (112, 92))
    check_fits((60, 100), (110, 220))
    for shape, named in (((220, 110), "1:2"), ((240, 320), "1.33:1")):
        with pytest.raises(InvalidRequest, match=f"{named} .* 2:1"):
            check_fits(shape, (110, 220))


def test_a_face_in_a_large_turned_jpeg_has_its_box_in_the_full_upright_photo():
    photo = datasets.photo(2, 0)
    (small,) = probe_regions(saved(photo), "face")
    stored = photo.resize((2560, 1920)).transpose(Image.Transpose.ROTATE_90)
    (large,) = probe_regions(oriented(stored, 6, "JPEG"), "face")
    assert np.allclose(np.array(large.box) / 8, small.box, atol=8)


def test_a_small_face_in_a_large_jpeg_is_found_with_min_face_or_a_box():
    scene = Image.new("L", (2400, 1800), 95)
    scene.paste(datasets.face(3, 0).resize((72, 84)), (1500, 700))
    data = saved(scene, "JPEG", quality=90)
    (probe,) = probe_regions(data, "face", min_face=40)
    assert np.allclose(probe.box[:2], (1500, 705), atol=20)
    assert np.allclose(sample_region(data, "face", probe.box).box, probe.box, atol=8)


def test_each_box_of_several_faces_chooses_its_face():
    with pytest.raises(SeveralFaces) as raised:
        sample_region(pair_of_faces(), "face")
    boxes = raised.value.extras["boxes"]
    assert len(boxes) == len(probe_regions(pair_of_faces(), "face")) == 2
    for box in boxes:
        assert np.allclose(sample_region(pair_of_faces(), "face", Box(*box)).box, box, atol=12)
    with pytest.raises(NoFaceFound):
        sample_region(pair_of_faces(), "face", Box(280, 0, 60, 60))


def test_an_exported_face_region_comes_back_exactly():
    tinted = ImageOps.colorize(datasets.photo(2, 0), "navy", "wheat")
    pixels = sample_region(saved(tinted), "face").values
    assert pixels.shape[2] == 3
    assert np.array_equal(MODALITIES["face"]().exported(encode_png(pixels)).values, pixels)
    with pytest.raises(InvalidRequest, match="384"):
        MODALITIES["face"]().exported(encode_png(np.tile(GREY, (4, 1))))


@pytest.mark.parametrize("shape", [(1, 1), (1, 7, 3), (110, 220), (384, 384), (160, 160, 3)])
def test_a_kept_region_is_a_lossless_png_for_any_reader(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    data = encode_png(pixels)
    assert np.array_equal(Image.open(io.BytesIO(data)), pixels)


@given(arrays(np.uint8, st.tuples(st.integers(1, 60), st.integers(1, 60))) | st.just(GREY), st.booleans())
def test_framing_is_pillows_equalisation_and_then_its_bilinear_resize(pixels, equalize):
    image = ImageOps.equalize(Image.fromarray(pixels)) if equalize else Image.fromarray(pixels)
    expected = image.resize((110, 55), Image.Resampling.BILINEAR)
    assert np.array_equal(frame(pixels, replace(PUBLISHED, equalize=equalize)), expected)
