"""Cutting a face out of its picture: centred, level and at one size."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.face import Face, Landmarks, similarity

REGION_SIDE = 160
FACE_SIDE = 96
# Forehead to chin, without the background: on LFW each wider cut named fewer people.
INNER = 0.24, 0.17, 0.76, 0.8
NOMINAL_LANDMARKS = Face(REGION_SIDE / 2, REGION_SIDE / 2, FACE_SIDE).landmarks
"""Where a kept region has the landmarks of an average face that looks at the camera."""
ROUNDING = 0.25  # A quick cut averages blocks of whole pixels, and takes the next size from this near.
NEGLIGIBLE_MOVE = 0.01  # pixels


def register(picture: Image.Image, face: Face, quick: bool = False) -> NDArray[np.uint8]:
    """The region to keep: the face with a margin, in the picture's own mode (L or RGB)."""
    return cut(picture, face, FACE_SIDE, REGION_SIDE, quick)


def registered_landmarks(face: Face) -> Landmarks:
    """Where the face's landmarks lie in the region that `register` cuts."""
    return (np.array(face.points) * FACE_SIDE + REGION_SIDE / 2).astype(np.float32)


def aligned(pixels: NDArray[np.uint8], landmarks: Landmarks, size: tuple[int, int]) -> NDArray[np.uint8]:
    """The grey inner face at `size` (width, height), with the landmarks as near as can be to their nominal places."""
    grey = Image.fromarray(pixels).convert("L")
    fit = similarity(landmarks, NOMINAL_LANDMARKS)
    moved = np.abs((fit - np.eye(2, 3)) * (REGION_SIDE, REGION_SIDE, 1)).max() > NEGLIGIBLE_MOVE
    if moved or grey.size != (REGION_SIDE, REGION_SIDE):
        grey = Image.fromarray(register(grey, Face.from_landmarks(landmarks, np.zeros((2, 2)), 1)))
    return np.asarray(grey.resize(size, Image.Resampling.BILINEAR, box=inner_box(*grey.size)))


def inner_box(width: int, height: int) -> tuple[float, float, float, float]:
    """The part of a kept region that is matched, as Pillow's (left, top, right, bottom)."""
    return INNER[0] * width, INNER[1] * height, INNER[2] * width, INNER[3] * height


def cut(picture: Image.Image, face: Face, face_side: float, side: int, quick: bool = False) -> NDArray[np.uint8]:
    """A level square of `side` pixels with the face in its middle, `face_side` across. The picture's edge repeats.

    `quick` takes a fifth of the time, with coarser filters. Networks do not mind them, and the cascades' votes do.
    """
    import cv2

    step = face.size / face_side
    turn = cmath.rect(step, math.radians(face.roll))
    reach = side / 2 * (abs(turn.real) + abs(turn.imag)) + 2 * step
    (left, right), (top, bottom) = _within(face.x, reach, picture.width), _within(face.y, reach, picture.height)
    # Warping samples points, so a large face is first shrunk with a filter, or it would alias.
    around = left, top, right, bottom
    if quick:
        factor = max(int(step + ROUNDING), 1)
        near = picture.reduce(factor, around) if factor > 1 else picture.crop(around)
        across = down = 1 / factor
    else:
        shrink = max(step, 1.0)
        size = max(round((right - left) / shrink), 1), max(round((bottom - top) / shrink), 1)
        near = picture.resize(size, Image.Resampling.BILINEAR, around, reducing_gap=2)
        across, down = size[0] / (right - left), size[1] / (bottom - top)
    origin = complex(face.x - left, face.y - top) - turn * (1 + 1j) * (side - 1) / 2
    warp = [
        [across * turn.real, -across * turn.imag, across * origin.real - 0.5],
        [down * turn.imag, down * turn.real, down * origin.imag - 0.5],
    ]
    flags = (cv2.INTER_LINEAR if quick else cv2.INTER_CUBIC) | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(
        np.asarray(near), np.array(warp), (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(warped, np.uint8)


def _within(centre: float, reach: float, size: int) -> tuple[int, int]:
    start = min(max(math.floor(centre - reach), 0), size - 1)
    return start, max(min(math.ceil(centre + reach), size), start + 1)
