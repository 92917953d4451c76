"""A hand's region: the cuts of its eight knuckles in one grey picture, and nothing else of it.

Each finger has a row, from the index down, and points to the right: its base knuckle, then its middle one.
"""

from itertools import product

import numpy as np

from nearspan.core.arrays import Floats, Inputs
from nearspan.core.domain import Finger, Joint
from nearspan.hands.frames import Frame, Pixels
from nearspan.hands.hand import BASES, LAST_JOINTS, MIDDLES, Hand

FINGERS: tuple[Finger, ...] = ("index", "middle", "ring", "little")
JOINTS: tuple[Joint, ...] = ("base", "middle")
KNUCKLES = tuple(product(FINGERS, JOINTS))
WIDTH, HEIGHT = 128, 64  # of one cut
REGION_SHAPE = len(FINGERS) * HEIGHT, len(JOINTS) * WIDTH
SPAN = 0.44  # a cut's length, in fingers' lengths. It is then a little narrower than a finger.
UNSEEN = 128  # the shade of a knuckle that is out of view
DARK = 8  # grey levels added before a logarithm

# A middle knuckle's creases are looked for in a cut of this span and size. Lengths below are in its pixels.
SEARCH_SPAN, SEARCH_SIZE = 0.7, (64, 32)
SKIN = 0.4  # the most that ln(brightness) differs from the finger's own
CREASES_SIGMA = 4.5
SLIP = 22, 12  # how far landmarks slip, along the finger and across it
PEAK = 8  # the power that leaves only the strongest creases to average

# Detail is measured on cuts of this size, between blurs of these sigmas.
DETAIL_SIZE, DETAIL_SIGMAS = (64, 32), (0.8, 1.6, 3.2)


def _blur(size: int, sigma: float) -> Floats:
    """As a matrix, which on pictures this small is quicker than a filter."""
    taps = np.exp(-np.square(np.minimum(np.abs(np.arange(size)[:, None] - np.arange(size)) / sigma, 8)) / 2)
    return (taps / taps.sum(1, keepdims=True)).astype(np.float32)


_X, _Y = (np.arange(size) + 0.5 for size in SEARCH_SIZE)
_SEARCH_ALONG, _SEARCH_OVER = (
    _blur(len(at), CREASES_SIGMA) * np.exp(-np.square((at[:, None] - at.mean()) / slip) / 2)
    for at, slip in zip((_X, _Y), SLIP, strict=True)
)
# For every other pixel of a cut's middle: its edges may show the finger's outline.
_DETAIL_ALONG, _DETAIL_OVER = (
    np.array([_blur(size, sigma)[None, size // 5 : -size // 5 : 2] for sigma in DETAIL_SIGMAS]) for size in DETAIL_SIZE
)


def region_of(hand: Hand, grey: Pixels) -> Pixels:
    """From a picture that has the hand at its landmarks."""
    points, length, (height, width) = hand.points, hand.finger_length, grey.shape
    cuts = np.full((len(FINGERS), len(JOINTS), HEIGHT, WIDTH), UNSEEN, np.uint8)
    for finger in np.flatnonzero(hand.straight):
        base, middle, last = points[[BASES[finger], MIDDLES[finger], LAST_JOINTS[finger]]]
        along = length * np.exp(1j * np.angle(last - base))
        for joint, centre in enumerate((base, _on_creases(Frame(middle, SEARCH_SPAN * along), grey))):
            if 0 <= centre.real < width and 0 <= centre.imag < height:
                cuts[finger, joint] = Frame(centre, SPAN * along).cut(grey, WIDTH, HEIGHT)
    return cuts.swapaxes(1, 2).reshape(REGION_SHAPE)


def cuts_of(regions: Inputs) -> Inputs:
    """Regions (..., height, width) of any size as their cuts (..., knuckles, height, width), in KNUCKLES' order."""
    *stack, height, width = regions.shape
    rows, columns = len(FINGERS), len(JOINTS)
    height, width = height // rows, width // columns
    grid = regions[..., : rows * height, : columns * width].reshape(*stack, rows, height, columns, width)
    return grid.swapaxes(-2, -3).reshape(*stack, len(KNUCKLES), height, width)


def detail(cuts: Inputs) -> Floats:
    """(2, cuts): the usual depth of each cut's fine lines and of its coarse ones, as shares of its brightness."""
    import cv2

    small = np.stack([cv2.resize(cut, DETAIL_SIZE, interpolation=cv2.INTER_AREA) for cut in cuts])
    blurs = _DETAIL_OVER @ np.log(small.astype(np.float32) + DARK) @ _DETAIL_ALONG.mT
    return _median(np.abs(blurs[1:] - blurs[:-1]).reshape(2, len(cuts), -1))


def _on_creases(search: Frame, grey: Pixels) -> complex:
    """The middle of the lines that run across a finger."""
    import cv2

    width, height = SEARCH_SIZE
    logs = cv2.GaussianBlur(np.log(search.cut(grey, width, height).astype(np.float32) + DARK), (0, 0), 0.7)
    own = _median(logs[height // 3 : -height // 3, width // 3 : -width // 3].ravel())
    skin = cv2.erode((np.abs(logs - own) < SKIN).astype(np.uint8), np.ones((3, 3), np.uint8))
    lines = np.sqrt(np.abs(cv2.blur(cv2.Sobel(logs, -1, 2, 0), (1, 5)))) * skin
    weights = (_SEARCH_OVER @ lines @ _SEARCH_ALONG.T) ** PEAK
    if not (total := weights.sum()):
        return search.centre
    return search.placed(complex(weights.sum(0) @ _X, weights.sum(1) @ _Y) / total, width, height)


def _median(values: Inputs) -> Floats:
    """Of the last axis. For so few values, np.median takes five times as long."""
    return np.sort(values)[..., values.shape[-1] // 2]
