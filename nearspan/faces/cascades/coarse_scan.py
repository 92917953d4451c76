"""A quick look over the whole picture for places that may be faces."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.cascades.classifiers import Cascade
from nearspan.faces.face import Face, turning

SAME_PLACE = 0.3  # of a face's size
SAME_SIZE = 1.8


@dataclass(frozen=True)
class Look:
    """One way to scan a picture."""

    cascade: Cascade
    across: float  # how many of its smallest faces fit along the picture; a scan costs the square of this
    size_step: float = 1.2
    roll: float = 0.0
    overhang: int = 0  # pixels of the cascade's window that may lie beyond the picture's edge


def scan(grey: Image.Image, look: Look, smallest: float, largest: float = math.inf) -> list[Face]:
    """Where a look sees a face between two sizes. The best-supported places come first."""
    import cv2

    cascade, roll = look.cascade, look.roll
    largest = min(largest, min(grey.size) * cascade.window / (cascade.window - 2 * look.overhang))
    if smallest > largest:
        return []
    shrink = smallest / cascade.window
    size = round(grey.width / shrink), round(grey.height / shrink)
    small = grey.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    level = np.asarray(small.rotate(roll, Image.Resampling.BILINEAR, expand=True))
    extent, hits = np.array(level.shape[::-1]), []
    for step in range(int(math.log(largest / smallest, look.size_step)) + 1):
        shape = (extent / look.size_step**step).round().astype(int)
        level = cv2.resize(level, shape.tolist(), interpolation=cv2.INTER_LINEAR)
        padded = np.pad(level, look.overhang, "edge") if look.overhang else level
        offsets = ((cascade.hits(padded) - look.overhang) / shape - 0.5) * extent * shrink
        centres = offsets @ turning(roll).T + np.divide(grey.size, 2)
        hits.append(np.column_stack([centres, np.full(len(centres), smallest * look.size_step**step)]))
    return [Face(x, y, side, roll) for x, y, side in _merged(np.concatenate(hits))]


def _merged(hits: NDArray[np.float64]) -> list[list[float]]:
    """The mean of each cluster of hits (x, y, size), the largest cluster first."""
    places = []
    while len(hits):
        (x, y, size), (xs, ys, sizes) = hits[0], hits.T
        near = np.hypot(xs - x, ys - y) < SAME_PLACE * np.maximum(sizes, size)
        near &= np.abs(np.log(sizes / size)) < math.log(SAME_SIZE)
        places.append(hits[near])
        hits = hits[~near]
    return [place.mean(0).tolist() for place in sorted(places, key=len, reverse=True)]
