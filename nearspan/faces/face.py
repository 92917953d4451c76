"""Where a face is."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats
from nearspan.core.domain import Box

Landmarks = NDArray[np.float32]
"""(5, 2) points (x, y): the eye on the picture's left, the other eye, the nose's tip, and the mouth's two corners."""

# In faces' sizes, from the centre: the median of YuNet's landmarks in 79 faces of LFW that the cascades had framed.
NOMINAL_POINTS = ((-0.185, -0.114), (0.185, -0.114), (0.0, 0.098), (-0.158, 0.2625), (0.158, 0.2625))
HEAD = 1.6  # in faces' sizes


def turning(roll: float) -> NDArray[np.float64]:
    """The matrix that turns (x, y) clockwise on the screen, by so many degrees."""
    cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return np.array([[cos, -sin], [sin, cos]])


def similarity(source: Floats, target: Floats) -> NDArray[np.float64]:
    """The (2, 3) matrix that turns, scales and shifts (n, 2) points nearest to others, by least squares."""
    a, b = _regression(*([complex(x, y) for x, y in points.tolist()] for points in (source, target)))
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def _regression(zs: Sequence[complex], ws: Sequence[complex]) -> tuple[complex, complex]:
    """The a and b of w = a·z + b. For five points, Python's own arithmetic is several times quicker than numpy's."""
    centre = sum(zs) / len(zs)
    spread = max(sum(abs(z - centre) ** 2 for z in zs), 1e-12)
    a = sum((z - centre).conjugate() * w for z, w in zip(zs, ws, strict=True)) / spread
    return a, sum(ws) / len(ws) - a * centre


@dataclass(frozen=True)
class Face:
    """A square from forehead to chin, in the pixels of an upright picture whose corner is at (0, 0)."""

    x: float
    """The square's centre."""
    y: float
    size: float
    roll: float = 0.0
    """Degrees by which the head leans clockwise."""
    confidence: float = 1.0
    """From 0 to 1."""
    in_view: float = 1.0
    """The share of the head that is inside the picture. Bystanders are often cut by its edge."""
    points: tuple[tuple[float, float], ...] = NOMINAL_POINTS
    """The landmarks as seen from this face: level, with its centre at (0, 0) and a size of 1."""
    outline: tuple[float, float, float, float] = (-0.5, -0.5, 0.5, 0.5)
    """The left, top, right and bottom of the detector's box, in sizes from the centre, along the picture's axes."""

    @classmethod
    def from_landmarks(cls, landmarks: Floats, corners: Floats, confidence: float) -> Self:
        """The square that puts five landmarks nearest to their nominal places. `corners` (2, 2) bound its box."""
        seen = [complex(x, y) for x, y in landmarks.tolist()]
        turn, centre = _regression([complex(x, y) for x, y in NOMINAL_POINTS], seen)
        size, angle = max(abs(turn), 1.0), cmath.phase(turn)
        level = [(point - centre) / cmath.rect(size, angle) for point in seen]
        start, end = ((complex(x, y) - centre) / size for x, y in corners.tolist())
        points, outline = tuple((z.real, z.imag) for z in level), (start.real, start.imag, end.real, end.imag)
        return cls(centre.real, centre.imag, size, math.degrees(angle), confidence, points=points, outline=outline)

    @property
    def landmarks(self) -> Landmarks:
        """The five landmarks, in the picture's pixels."""
        return (np.array(self.points) @ turning(self.roll).T * self.size + (self.x, self.y)).astype(np.float32)

    @property
    def prominence(self) -> float:
        """What orders the faces of one picture."""
        return self.size * math.sqrt(self.confidence) * self.in_view

    def moved(self, scale: float = 1.0, left: float = 0.0, top: float = 0.0) -> Self:
        """The same face in a picture `scale` times as large, where this picture's corner is at (left, top)."""
        x, y, size = self.x * scale + left, self.y * scale + top, self.size * scale
        return type(self)(x, y, size, self.roll, self.confidence, self.in_view, self.points, self.outline)

    def adjusted(self, x: float, y: float, size: float, roll: float) -> Self:
        """Another face, given as seen from this one: level, with its centre at (0, 0) and a size of 1."""
        across, down = (turning(self.roll) @ (x, y) * self.size).tolist()
        return replace(self, x=self.x + across, y=self.y + down, size=self.size * size, roll=self.roll + roll)

    def within(self, width: int, height: int) -> Self:
        """The same face, knowing how much of its head lies inside a picture of this size."""
        head = Face(self.x, self.y, HEAD * self.size)
        box = head.box(width, height)
        return replace(self, in_view=min(box.width * box.height / head.size**2, 1.0))

    def covers(self, other: "Face") -> bool:
        """Whether the other's centre lies within this face."""
        return math.hypot(other.x - self.x, other.y - self.y) < self.size / 2

    def box(self, width: int, height: int) -> Box:
        """The part of the face's box that lies inside a picture of this size."""
        centre = (self.x, self.y) * 2
        left, top, right, bottom = (round(at + self.size * edge) for at, edge in zip(centre, self.outline, strict=True))
        left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
        right, bottom = min(right, width), min(bottom, height)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))
