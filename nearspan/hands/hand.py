"""Where a hand is, and how it is held."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from nearspan.core.arrays import Mask
from nearspan.core.domain import Box
from nearspan.hands.frames import Frame, Points

# MediaPipe's 21 landmarks: the wrist, then four along the thumb and along each finger, from its base to its tip.
WRIST = 0
BASES = np.array([5, 9, 13, 17])
MIDDLES, LAST_JOINTS, TIPS = BASES + 1, BASES + 2, BASES + 3
# Each finger's length from its base to its last joint, as a share of the four's mean, in 11k Hands.
USUAL_LENGTHS = np.array([1.02, 1.13, 1.05, 0.8])
# Of a finger's reach from base to tip, in palms' lengths and for a finger of the mean length. A flat hand's is
# 0.9 or more.
LEAST_REACH = 0.6
BOX_MARGIN = 0.15  # in fingers' lengths: landmarks lie on the bones
SURELY = 0.6  # of `rightness`


@dataclass(frozen=True, eq=False)
class Hand:
    points: Points  # its landmarks, in the upright picture's pixels
    confidence: float
    rightness: float  # the network's view of which hand it is: from −1 for a left hand to 1 for a right

    def scaled(self, scale: float) -> Self:
        return replace(self, points=self.points * scale)

    @property
    def centre(self) -> complex:
        return complex(self.points[BASES].mean())

    @property
    def side(self) -> Literal["left", "right"]:
        """Which hand it is, if this is its back in a picture that is not mirrored."""
        index, little = self.points[BASES[[0, -1]]] - self.points[WRIST]
        return "right" if (little * index.conjugate()).imag > 0 else "left"

    @property
    def shows_palm(self) -> bool:
        """A left palm has the outline of a right back, and the network tells the hand by more than its outline."""
        return (self.rightness if self.side == "right" else -self.rightness) < -SURELY

    @cached_property
    def straight(self) -> Mask:
        """Which fingers are stretched out. A bent one hides its middle knuckle, or pulls the creases smooth."""
        palm = self.centre - self.points[WRIST]
        reach = self.points[TIPS] - self.points[BASES]
        return (np.abs(reach) >= LEAST_REACH * USUAL_LENGTHS * abs(palm)) & ((reach * palm.conjugate()).real > 0)

    @cached_property
    def finger_length(self) -> float:
        """The unit of its knuckles' size. Bending some fingers does not change it."""
        lengths = np.abs(self.points[LAST_JOINTS] - self.points[BASES])
        counted = self.straight | ~self.straight.any()
        return max(float(lengths[counted].sum() / USUAL_LENGTHS[counted].sum()), 1.0)

    @property
    def frame(self) -> Frame:
        """The square in which the landmark network sees it best."""
        right = 1j * np.exp(1j * np.angle(self.centre - self.points[WRIST]))
        low, high = _corners(self.points / right)
        return Frame((low + high) / 2 * right, 1.5 * max((high - low).real, (high - low).imag, 1) * right)

    def box(self, width: int, height: int) -> Box:
        """The part of its box that lies inside a picture of this size."""
        (low, high), margin = _corners(self.points), BOX_MARGIN * self.finger_length
        left, right = np.clip([round(low.real - margin), round(high.real + margin)], (0, 1), (width - 1, width))
        top, bottom = np.clip([round(low.imag - margin), round(high.imag + margin)], (0, 1), (height - 1, height))
        return Box(int(left), int(top), max(int(right - left), 1), max(int(bottom - top), 1))


def _corners(points: Points) -> tuple[complex, complex]:
    return complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
