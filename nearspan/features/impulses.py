"""Salt-and-pepper noise, taken out before resizing would smear it over the good pixels."""

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats, Mask
from nearspan.features.filters import gabor_matrix

BLACK, WHITE = 0, 255
# Neighbouring pixels that are pure black and pure white, as a share of all pairs. Noise of 3% makes this many, and a
# lens makes none.
FEWEST_CLASHES = 4e-4
# Noise leaves specks of both colours with no neighbour of their own: at 3% and at 90% alike, over this share of the
# pixels. Black strokes on white clash as much as noise does, but they hang together.
FEWEST_LONE = 5e-4
# Each sigma counts only where the one before it reaches no good pixel.
REACHES = ((0.6, 1.0), (1.5, 0.02), (4.0, 1e-3))
SATURATION_SIGMA = 3.5
SATURATION_LEAD = 0.25  # black and white noise are equally common, so a larger lead of either is the picture's own


def without_impulses(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A grey picture with its specks filled in from their neighbours. One without specks comes back as it is."""
    fewest = max(FEWEST_CLASHES * picture.size, 2)
    if 2 * (picture.size - np.count_nonzero(picture)) < fewest:  # The quick way out for nearly every picture.
        return picture
    if np.count_nonzero((picture[:, 1:] ^ picture[:, :-1] == WHITE) & (picture[:, 1:] + np.uint8(1) <= 1)) < fewest:
        return picture
    if min(_lone(picture == BLACK), _lone(picture == WHITE)) < FEWEST_LONE * picture.size:
        return picture
    sign = (picture == WHITE).astype(np.float32) - (picture == BLACK)
    good = (sign == 0) | (sign * _blurred(sign, SATURATION_SIGMA) > SATURATION_LEAD)
    layers = np.stack([good * picture, good], dtype=np.float32)
    total, weight = np.add.reduce([share * _blurred(layers, sigma) for sigma, share in REACHES])
    return np.where(good | (weight < 1e-12), picture, total / np.maximum(weight, 1e-12) + 0.5).astype(np.uint8)


def _lone(marked: Mask) -> int:
    """How many marked pixels have none among their eight neighbours."""
    padded = np.pad(marked.astype(np.uint8), 1)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return int(np.count_nonzero(marked & (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:] == 1)))


def _blurred(planes: Floats, sigma: float) -> Floats:
    down, across = (gabor_matrix(size, np.arange(size, dtype=float), sigma) for size in planes.shape[-2:])
    return down @ planes @ across.T
