import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from app.errors import status_of
from nearspan.core.domain import Limits
from nearspan.errors import BlankImage, NearspanError, TooLarge, UnreadableImage, UnsupportedFormat
from nearspan.files.pictures import open_picture
from nearspan.recipes.kinds import MODALITIES
from tests.files.pictures import (
    COLOUR,
    GREY,
    STORED_FOR_ORIENTATION,
    VARIANTS,
    heic,
    mutated,
    oriented,
    raw_png,
    saved,
)

LIMITS = Limits()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def error_of(data, expected=GREY, colour=False):
    picture = open_picture(data, LIMITS, colour)
    assert picture.size == picture.image.size == expected.shape[1::-1]
    return np.abs(np.asarray(picture.image.convert("L"), float) - expected).mean()


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_of_a_picture_decodes_to_the_same_pixels(variant):
    data = VARIANTS[variant]()
    assert error_of(data) < 1.7
    assert error_of(data, colour=True) < 1.7


@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_a_picture_is_turned_upright_exactly_once(format, orientation):
    stored = STORED_FOR_ORIENTATION[orientation]
    data = heic(orientation) if format == "HEIF" else oriented(stored, orientation, format, speed=10)
    assert error_of(data) < 3.5


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("colour", [False, True])
def test_a_plain_jpeg_has_the_pixels_and_the_limits_of_one_with_metadata(mode, colour):
    image = Image.fromarray(np.asarray(COLOUR)).convert(mode)
    plain, other = (saved(image, "JPEG", **more) for more in ({}, {"comment": "more than the plain header"}))
    first, second = (open_picture(data, LIMITS, colour) for data in (plain, other))
    assert first.size == second.size and np.array_equal(first.image, second.image)
    with pytest.raises(TooLarge):
        open_picture(plain, Limits(picture_pixels=100))
    with pytest.raises(UnreadableImage):
        open_picture(plain[:200] + b"\xff\xd9", LIMITS)


def test_a_reduced_jpeg_knows_its_full_upright_size():
    picture = open_picture(oriented(np.tile(GREY, (8, 8)), 6, "JPEG"), LIMITS, shrink_to=200)
    assert (picture.size, picture.image.size, picture.scale) == ((896, 768), (224, 192), 0.25)


def test_the_published_exif_set_decodes_alike(shared_data):
    upright = np.asarray(Image.open(shared_data / "formats/exif/Landscape_1.jpg").convert("L"))
    errors = [error_of(path.read_bytes(), upright) for path in (shared_data / "formats/exif").glob("*.jpg")]
    assert len(errors) == 9
    assert max(errors) < 4


def test_pngsuite_decodes_as_libpng_does(shared_data):
    import cv2

    paths = sorted((shared_data / "formats/pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        reference = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        reference = reference * (255 / np.iinfo(reference.dtype).max)
        if reference.shape[2] == 4:
            opacity = reference[..., 3:] / 255
            reference = reference[..., :3] * opacity + 255 * (1 - opacity)
        elif path.name in ("tbbn0g04.png", "tbwn0g16.png"):  # OpenCV ignores a transparent grey: the corner's.
            reference[reference == reference[0, 0]] = 255
        decoded = np.atleast_3d(open_picture(path.read_bytes(), LIMITS, colour=True).image)
        assert np.abs(decoded - reference[..., ::-1]).max() <= 2, path.name


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_truncated_picture_is_unreadable(variant):
    data = VARIANTS[variant]()
    with pytest.raises(UnreadableImage, match="truncated"):
        open_picture(data[: len(data) // 4], LIMITS)


@pytest.mark.parametrize(
    "data", [b"%PDF-1.7", b"<svg/>", b"BMW owners\n" * 9, b"P1 is a name", b"%!PS-Adobe-3.0", saved(GREY, "ICO")]
)
def test_other_files_are_told_which_formats_work(data):
    with pytest.raises(UnsupportedFormat, match="JPEG, PNG"):
        open_picture(data, LIMITS)


def test_an_empty_file_is_called_empty():
    with pytest.raises(UnreadableImage, match="empty"):
        open_picture(b"", LIMITS)


def test_heic_without_its_extra_names_the_extra():
    script = (
        "import sys; sys.modules['pillow_heif'] = None\n"
        "from nearspan.files.formats import read_header; read_header(sys.stdin.buffer.read())"
    )
    said = subprocess.run([sys.executable, "-c", script], input=heic(), capture_output=True).stderr.decode()
    assert "UnsupportedFormat" in said
    assert "nearspan[heic]" in said


@pytest.mark.parametrize("kind", ["face", "face_crop", "knuckle"])
@pytest.mark.parametrize("pixels", [GREY * 0, COLOUR * 0 + np.uint8([9, 99, 200]), np.dstack([COLOUR, GREY * 0])])
def test_a_flat_or_fully_transparent_picture_is_blank(kind, pixels):
    with pytest.raises(BlankImage):
        MODALITIES[kind](LIMITS).sample(saved(pixels))


@pytest.mark.parametrize(
    "header",
    [
        raw_png(11_000, 11_000, 8, 6, []),
        raw_png(1, 100_000_000, 8, 0, []),
        raw_png(2**31 - 1, 2**31 - 1, 8, 0, []),
        b"P5 60000 60000 255 ",
        b"GIF89a\x01\0\x01\0\0\0\0!\xf9\x04\x08\0\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\x08",
        saved(GREY, "JPEG").replace(b"\x08\x00\x70\x00\x60", b"\x08\xf0\x00\xf0\x00"),
    ],
    ids=["png", "thin png", "vast png", "pgm", "gif frame", "jpeg"],
)
def test_too_many_pixels_are_refused_from_the_header(header):
    with pytest.raises(TooLarge, match="120 megapixels"):
        open_picture(header, LIMITS)


def test_the_limits_hold_to_the_byte_and_the_pixel():
    data = saved(GREY)
    assert open_picture(data, Limits(picture_bytes=len(data), picture_pixels=GREY.size)).size == (96, 112)
    for limits in (Limits(picture_bytes=len(data) - 1), Limits(picture_pixels=GREY.size - 1)):
        with pytest.raises(TooLarge):
            open_picture(data, limits)


def test_a_jpeg_of_endless_scans_is_refused():
    data = saved(GREY, "JPEG", progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(TooLarge, match="scans"):
        open_picture(data[:-2] + last_scan * 300 + data[-2:], LIMITS)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_mutated_picture_gives_a_region_or_a_problem(variant):
    data, chance = VARIANTS[variant](), np.random.default_rng(0)
    for _ in range(60):
        try:
            pixels = MODALITIES["image"](Limits(picture_pixels=10**6)).sample(mutated(data, chance)).values
        except NearspanError as error:
            assert status_of(error) in (413, 415, 422)
        else:
            assert pixels.dtype == np.uint8 and pixels.ndim == 2 and max(pixels.shape) <= 384


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_pixels(pixels, options):
    data = saved(pixels, "JPEG", quality=90, **options)
    whole = open_picture(data, LIMITS, colour=True).image.tobytes()
    for unended in (data[:-1], data[:-2], data[:-2] + bytes(100)):
        assert open_picture(unended, LIMITS, colour=True).image.tobytes() == whole
    for share in (0.5, 0.8, 0.95):
        with pytest.raises(UnreadableImage, match="truncated"):
            open_picture(data[: int(len(data) * share)], LIMITS)


@pytest.mark.parametrize("packed", [False, True])
def test_a_png_may_carry_megabytes_of_metadata(packed):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "<rdf:li>an earlier version</rdf:li>" * 100_000, zip=packed)
    assert error_of(saved(GREY, pnginfo=notes, icc_profile=bytes(2_000_000))) == 0


def test_metadata_past_its_limit_is_called_that():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", "x" * 65 * 2**20, zip=True)
    with pytest.raises(TooLarge, match="metadata"):
        open_picture(saved(GREY, pnginfo=notes), LIMITS)


def test_a_path_an_image_and_an_array_give_the_same_picture_as_the_bytes(tmp_path):
    path = tmp_path / "sideways.png"
    path.write_bytes(oriented(STORED_FOR_ORIENTATION[6], 6, "PNG"))
    drawn_in_alpha = np.dstack([0 * COLOUR, 255 - GREY])
    arrays = [GREY, COLOUR, GREY[..., None], GREY / 255, COLOUR.astype(np.float32), GREY.astype(int), drawn_in_alpha]
    with Image.open(path) as image:
        for source in [path, str(path), bytearray(path.read_bytes()), image, image, *arrays]:
            assert error_of(source) == error_of(source, colour=True) == 0
        assert image.size == GREY.shape


@pytest.mark.parametrize(("lowest", "highest"), [(-1, 1), (-0.01, 1.02), (-2.1, 2.6)])
def test_floats_about_zero_or_a_little_over_one_keep_their_contrast(lowest, highest):
    ramp = np.tile(np.arange(256), (4, 1))
    assert np.array_equal(open_picture(lowest + ramp / 255 * (highest - lowest), LIMITS).image, ramp)


@pytest.mark.parametrize("modes", [("LA", "La"), ("RGBA", "RGBa")])
def test_an_image_with_premultiplied_alpha_is_read(modes):
    assert error_of(Image.fromarray(GREY).convert(modes[0]).convert(modes[1])) == 0


@pytest.mark.parametrize("array", [GREY[0], GREY[:0], np.zeros((3, 9, 9)), GREY * np.nan, GREY.astype(complex)])
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(UnreadableImage):
        open_picture(array, LIMITS)
