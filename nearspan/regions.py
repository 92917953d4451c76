"""An upload to the region that is kept of it. Samples and probes take the same path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan import faces
from nearspan.domain import Box, Kind, Limits
from nearspan.errors import BlankImage, InvalidRequest, WrongShape
from nearspan.faces.photos import Photo
from nearspan.files.decoding import Picture, open_picture
from nearspan.files.png import decode_png, encode_png

__all__ = ["Region", "check_shape", "decode_png", "encode_png", "probe_regions", "sample_region", "stored_region"]

LARGEST_SIDE = 384
# Lossy coding leaves a flat picture a level uneven. The darkest face of Yale B spans three levels.
BLANK_RANGE = 1
# A square crop passes in a gallery of 3:4 faces, and a whole 4:3 photo does not in one of 2:1 knuckles.
MOST_STRETCH = 1.4


@dataclass(frozen=True)
class Region:
    """What is kept of a picture: (height, width) grey, or for a face in a colour photo (height, width, 3)."""

    pixels: NDArray[np.uint8]
    box: Box | None = None
    warnings: tuple[str, ...] = ()
    judgeable: bool = True


def sample_region(data: bytes, kind: Kind, limits: Limits, box: Box | None = None) -> Region:
    """The region to enrol: the picture or its `box`, or in a photo the face that is clearly its subject."""
    if kind != "face":
        return _cropped(data, limits, box)
    photo = _photo(data, limits)
    if box:
        _check_box(box, photo.picture, whole=False)
    found = photo.find_in(box) if box else photo.find()
    face = faces.choose_subject(found, *photo.picture.size, boxed=box is not None)
    pixels = photo.register(face)
    return Region(pixels, face.box(*photo.picture.size), faces.quality_warnings(pixels, face), faces.judgeable(face))


def probe_regions(
    data: bytes, kind: Kind, limits: Limits, min_face: int | None = None, max_faces: int | None = None
) -> list[Region]:
    """The regions to recognise: the picture, or each face of a photo, the most prominent first."""
    if kind != "face":
        return [_cropped(data, limits)]
    photo = _photo(data, limits)
    found = photo.find(min_face, max_faces)
    if not found:
        raise faces.no_face_found()
    return [Region(photo.register(face), face.box(*photo.picture.size), (), faces.judgeable(face)) for face in found]


def stored_region(data: bytes, limits: Limits) -> NDArray[np.uint8]:
    """A region out of an export, exactly as it was kept. It is checked like any upload."""
    image = open_picture(data, limits, colour=True).image
    if max(image.size) > LARGEST_SIDE:
        raise InvalidRequest(f"An exported region has at most {LARGEST_SIDE} pixels a side. Export the gallery again.")
    return _kept(image)


def check_shape(shape: tuple[int, ...], gallery_shape: tuple[int, ...]) -> None:
    """Refuse a region that would be squashed to fit its gallery. Shapes start (height, width)."""
    stretch = (shape[1] * gallery_shape[0]) / (shape[0] * gallery_shape[1])
    if max(stretch, 1 / stretch) > MOST_STRETCH:
        raise WrongShape(
            f"The picture's shape, {_aspect(shape)} (width to height), is very different from the gallery's, "
            f"{_aspect(gallery_shape)}. Crop or turn it to match the gallery's samples."
        )


def _aspect(shape: tuple[int, ...]) -> str:
    height, width = shape[:2]
    return f"{width / height:.3g}:1" if width >= height else f"1:{height / width:.3g}"


def _photo(data: bytes, limits: Limits) -> Photo:
    photo = Photo(data, limits)
    image = photo.picture.image
    # A sparse look settles it for nearly every photo.
    if _is_blank(np.asarray(image.resize((16, 16), Image.Resampling.NEAREST).convert("L"))):
        _check_not_blank(np.asarray(image.convert("L")))
    return photo


def _cropped(data: bytes, limits: Limits, box: Box | None = None) -> Region:
    if box is None:
        return Region(_kept(open_picture(data, limits, shrink_to=2 * LARGEST_SIDE).image))
    picture = open_picture(data, limits)
    _check_box(box, picture, whole=True)
    return Region(_kept(picture.image.crop((box.x, box.y, box.x + box.width, box.y + box.height))), box)


def _kept(image: Image.Image) -> NDArray[np.uint8]:
    scale = LARGEST_SIDE / max(image.size)
    if scale < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    pixels = np.frombuffer(image.tobytes(), np.uint8).reshape(shape)
    _check_not_blank(pixels)
    return pixels


def _is_blank(pixels: NDArray[np.uint8]) -> bool:
    return int(pixels.max()) - int(pixels.min()) <= BLANK_RANGE


def _check_not_blank(pixels: NDArray[np.uint8]) -> None:
    if _is_blank(pixels):
        raise BlankImage("The picture is one flat shade, with nothing to recognise. Check the camera and the light.")


def _check_box(box: Box, picture: Picture, whole: bool) -> None:
    """A crop must lie wholly in the picture. A box that points at a face need only have its centre there."""
    width, height = picture.size
    if whole:
        inside = 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height
    else:
        inside = 0 <= 2 * box.x + box.width <= 2 * width and 0 <= 2 * box.y + box.height <= 2 * height
        inside = inside and max(box.width, box.height) <= 2 * max(width, height)
    if not inside or min(box.width, box.height) < 1:
        raise InvalidRequest(
            f"box: {','.join(map(str, box))} is no rectangle inside the upright picture, which is {width}×{height}. "
            "Give x,y,width,height in pixels, from the top left."
        )
