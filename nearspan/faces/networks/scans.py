"""Scanning a picture for what may be faces.

A scan costs as much as it has pixels. A face that is too small for it, or that lies on its side, still leaves a faint
response: a hint. So the places of the hints are laid side by side, larger or turned, and only that mosaic is scanned.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.core.arrays import chunks
from nearspan.faces.exposure import brightened, exposed, middle
from nearspan.faces.face import Face
from nearspan.faces.networks.yunet import Responses, YuNet
from nearspan.faces.registration import cut

Pixels = NDArray[np.uint8]

SCANNED_FACE = 16  # pixels: a scan sees nearly every face of this size, and half of those of 12
CANDIDATE = 0.2  # the confidence that it gives them
FAINT = 0.005  # Nearly every face of half that size has this confidence, and so does one that is turned.
MOST_CANDIDATES = 1024
MOST_WHOLE = 400 * 320  # pixels. In a smaller picture, a second pass costs about what halving would save.
# onnxruntime keeps all the memory that a pass has ever needed, so a picture of more pixels is scanned in tiles.
MOST_AT_ONCE = 1024 * 576
TILE, OVERLAP = 704, 64  # pixels. A face that no tile holds whole was large enough for an earlier scan.
PATCH = 32  # pixels around a hint, in the picture at its own size
SAME_PATCH = 0.5  # intersection over union
IN_PATCH = 0.13  # A candidate needs less confidence there, since the network misses the head and shoulders.
GLANCED_PATCH, GLANCED_FACE = 64, 28  # pixels
MOST_TURNED, WORTH_TURNING = 5, 0.03  # hints, and the least confidence of one


class Scan(NamedTuple):
    candidates: list[Face]
    hints: list[Face]  # the strongest responses of any size, with no landmarks


def scan(network: YuNet, pixels: Pixels, thorough: bool = False) -> Scan:
    """What may be upright faces of SCANNED_FACE or more. A large picture is first seen at half its size."""
    import cv2

    pixels, (height, width) = exposed(pixels), pixels.shape[:2]
    if thorough or height * width <= MOST_WHOLE or min(height, width) < PATCH:
        seen = _swept(network, pixels, WORTH_TURNING)
        return Scan(list(islice(seen.faces(CANDIDATE), MOST_CANDIDATES)), _hints(seen, 1))
    half = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    seen = _swept(network, half, FAINT)
    faint = seen.confidences < CANDIDATE
    corners = (2 * seen.centres[faint] - PATCH / 2).clip(0, (width - PATCH, height - PATCH)).astype(int).tolist()
    boxes = [[*corner, PATCH, PATCH] for corner in corners]
    corners = [corners[at] for at in cv2.dnn.NMSBoxes(boxes, seen.confidences[faint].tolist(), 0, SAME_PATCH)]
    if len(corners) * PATCH**2 > min(height * width / 2, MOST_AT_ONCE):
        return scan(network, pixels, thorough=True)
    patches = [pixels[y : y + PATCH, x : x + PATCH] for x, y in corners]
    found = [face.moved(2) for face in islice(seen.faces(CANDIDATE), MOST_CANDIDATES)]
    found += [face.moved(1, *corners[place]) for place, face in _in_mosaic(network, patches)]
    return Scan(found, _hints(seen, 2))


def scan_turned(network: YuNet, pixels: Pixels, turns: int) -> list[Face]:
    """What may be faces in a picture that is looked at after so many quarter turns anticlockwise."""
    turned = np.ascontiguousarray(np.rot90(exposed(pixels), turns))
    whole = Face(pixels.shape[1] / 2, pixels.shape[0] / 2, 1, 90 * turns)
    return [seen_from(whole, face, turned.shape, 1) for face in network.detect(turned, CANDIDATE)[:MOST_CANDIDATES]]


def second_glance(network: YuNet, image: Image.Image, places: Sequence[Face], turns: int = 1) -> Iterator[Face]:
    """What may be faces at some places, with the contrast restored, in each of the first quarter turns."""
    for part in chunks(len(places), MOST_AT_ONCE // (turns * GLANCED_PATCH**2)):
        level = [cut(image, place, GLANCED_FACE, GLANCED_PATCH, quick=True) for place in places[part]]
        level = [brightened(patch, middle(patch)) for patch in level]
        frames = [replace(place, roll=place.roll + 90 * turn) for place in places[part] for turn in range(turns)]
        for at, face in _in_mosaic(network, [np.rot90(patch, turn) for patch in level for turn in range(turns)]):
            yield seen_from(frames[at], face, level[0].shape, frames[at].size / GLANCED_FACE)


def _hints(seen: Responses, scale: float) -> list[Face]:
    strongest = seen.only(np.s_[:MOST_TURNED])
    places = zip(strongest.centres.tolist(), strongest.sizes.tolist(), strongest.confidences.tolist(), strict=True)
    return [Face(x * scale, y * scale, size * scale) for (x, y), size, sure in places if sure >= WORTH_TURNING]


def _swept(network: YuNet, pixels: Pixels, min_confidence: float) -> Responses:
    height, width = pixels.shape[:2]
    if height * width <= MOST_AT_ONCE:
        return network.respond(pixels, min_confidence)
    parts = []
    for x, y in product(*(range(0, max(side - OVERLAP, 1), TILE - OVERLAP) for side in (width, height))):
        confidences, corners, landmarks = network.respond(pixels[y : y + TILE, x : x + TILE], min_confidence)
        parts.append((confidences, np.add(corners, (x, y)), np.add(landmarks, (x, y))))
    whole = Responses(*map(np.concatenate, zip(*parts, strict=True)))
    return whole.only(np.argsort(-whole.confidences, kind="stable"))


def _in_mosaic(network: YuNet, patches: Sequence[Pixels]) -> Iterator[tuple[int, Face]]:
    """The candidates in some squares of one size: the square's place in the list, and the face in its pixels."""
    if not patches:
        return
    side, across = len(patches[0]), math.ceil(math.sqrt(len(patches)))
    mosaic = np.zeros((side * math.ceil(len(patches) / across), side * across, *patches[0].shape[2:]), np.uint8)
    corners = [(side * (place % across), side * (place // across)) for place in range(len(patches))]
    for patch, (x, y) in zip(patches, corners, strict=True):
        mosaic[y : y + side, x : x + side] = patch
    for face in network.detect(mosaic, IN_PATCH):
        if (corner := (side * int(face.x // side), side * int(face.y // side))) in corners:
            yield corners.index(corner), face.moved(1, -corner[0], -corner[1])


def seen_from(frame: Face, face: Face, shape: tuple[int, ...], step: float) -> Face:
    """A face that was found in a level patch around `frame`, with pixels `step` apart, in the frame's own picture."""
    turn = cmath.rect(1, math.radians(frame.roll))
    place = complex(face.x - shape[1] / 2, face.y - shape[0] / 2) * turn * step + complex(frame.x, frame.y)
    # A box stays along the picture's axes: it moves with the face, and swaps its sides as the face lies down.
    left, top, right, bottom = face.outline
    centre, swapped = complex(left + right, top + bottom) / 2 * turn, (bottom - top - (right - left)) * turn.imag**2
    across, down = (right - left + swapped) / 2, (bottom - top - swapped) / 2
    outline = centre.real - across, centre.imag - down, centre.real + across, centre.imag + down
    roll = (frame.roll + face.roll + 180) % 360 - 180
    return replace(face, x=place.real, y=place.imag, size=face.size * step, roll=roll, outline=outline)
