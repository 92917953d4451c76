"""What is kept of an upload: the part of a picture that shows the subject, or a vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from nearspan.core.arrays import Inputs
from nearspan.core.domain import Box
from nearspan.errors import BlankImage, FaceTooSmall, InvalidRequest, PoorHand, WrongShape
from nearspan.faces import Analysis
from nearspan.faces.liveness.verdicts import UNCHECKED, Verdict

Shape = tuple[int, ...]  # (height, width) of pictures, or (length,) of vectors

LARGEST_SIDE = 384
# Lossy coding leaves a flat picture a level uneven. The darkest face of Yale B spans three levels.
BLANK_RANGE = 1
# A square crop passes in a gallery of 3:4 faces, and a whole 4:3 photo does not in one of 2:1 knuckles.
MOST_STRETCH = 1.4
# Beyond these, sums of squares leave the range of float32.
SMALLEST_PEAK, LARGEST_PEAK = 1e-15, 1e15


@dataclass(frozen=True, slots=True)
class Region:
    """A sample or a probe, ready to be described."""

    values: Inputs  # uint8 (height, width), or (height, width, 3) for a face in a colour photo, or float32 (length,)
    box: Box | None = None  # where it was in the upright picture
    warnings: tuple[str, ...] = ()
    judgeable: bool = True
    analysis: Analysis | None = None  # of a face: its landmarks and embedding
    has_margin: bool = False  # whether the face comes with its surroundings, and must be cut out by its landmarks
    liveness: Verdict = UNCHECKED
    refusal: str | None = None  # why a hand can be neither enrolled nor named

    @property
    def shape(self) -> Shape:
        return self.values.shape[:2]

    def check_judgeable(self, gallery_shape: Shape) -> None:
        """Say why, as a probe of such a gallery, it can get no name."""
        check_fits(self.shape, gallery_shape)
        if self.refusal:
            raise PoorHand(self.refusal)
        if not self.judgeable:
            raise FaceTooSmall("This face has too few pixels to judge. Move closer.")


def kept_pixels(image: Image.Image) -> NDArray[np.uint8]:
    """A picture at no more than the size that is kept."""
    scale = LARGEST_SIDE / max(image.size)
    if scale < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    pixels = np.frombuffer(image.tobytes(), np.uint8).reshape(shape)
    check_not_blank(pixels)
    return pixels


def is_blank(pixels: NDArray[np.uint8]) -> bool:
    return int(pixels.max()) - int(pixels.min()) <= BLANK_RANGE


def check_not_blank(pixels: NDArray[np.uint8]) -> None:
    if is_blank(pixels):
        raise BlankImage("The picture is one flat shade, with nothing to recognise. Check the camera and the light.")


def as_vector(values: ArrayLike) -> NDArray[np.float32]:
    vector = np.asarray(values)
    if vector.ndim != 1 or vector.dtype.kind not in "fiub":
        raise InvalidRequest("A vector is one row of numbers. Give a list of such rows.")
    peak = float(np.abs(vector).max(initial=0))
    if not peak <= LARGEST_PEAK:
        raise InvalidRequest(f"Each value must be a finite number, no larger than {LARGEST_PEAK:g}. Check for NaN.")
    if peak < SMALLEST_PEAK:
        raise InvalidRequest("The vector is empty or all zeros, so it describes nothing. Check how it was made.")
    return vector.astype("<f4")


def typical_shape(shapes: Sequence[Shape]) -> Shape:
    """The median length of vectors, or the (height, width) of median aspect, so that one odd file sets neither."""
    ordered = sorted((shape[:2] for shape in shapes), key=lambda s: (s[-1] / s[0], s))
    return ordered[len(ordered) // 2] if ordered else ()


def check_fits(shape: Shape, gallery_shape: Shape) -> None:
    """Refuse a vector of another length than its gallery's, or a picture that would be squashed to fit."""
    if shape[:2] == gallery_shape or not gallery_shape:
        return
    if len(shape) == 1:
        raise InvalidRequest(f"The vector has {shape[0]} values, and this gallery's have {gallery_shape[0]}.")
    stretch = (shape[1] * gallery_shape[0]) / (shape[0] * gallery_shape[1])
    if max(stretch, 1 / stretch) > MOST_STRETCH:
        raise WrongShape(
            f"The picture's shape, {_aspect(shape)} (width to height), is very different from the gallery's, "
            f"{_aspect(gallery_shape)}. Crop or turn it to match the gallery's samples."
        )


def _aspect(shape: Shape) -> str:
    height, width = shape[:2]
    return f"{width / height:.3g}:1" if width >= height else f"1:{height / width:.3g}"
