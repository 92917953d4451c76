"""Where a face is."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nearspan.domain import Box


def turning(roll: float) -> NDArray[np.float64]:
    """The matrix that turns (x, y) clockwise on the screen, by so many degrees."""
    cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return np.array([[cos, -sin], [sin, cos]])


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

    @property
    def prominence(self) -> float:
        """What orders the faces of one picture."""
        return self.size * math.sqrt(self.confidence) * self.in_view

    def moved(self, scale: float = 1.0, left: float = 0.0, top: float = 0.0) -> Self:
        """The same face in a picture `scale` times as large, where this picture's corner is at (left, top)."""
        return replace(self, x=self.x * scale + left, y=self.y * scale + top, size=self.size * scale)

    def adjusted(self, x: float, y: float, size: float, roll: float) -> Self:
        """Another face, given as seen from this one: level, with its centre at (0, 0) and a size of 1."""
        across, down = (turning(self.roll) @ (x, y) * self.size).tolist()
        return replace(self, x=self.x + across, y=self.y + down, size=self.size * size, roll=self.roll + roll)

    def covers(self, other: "Face") -> bool:
        """Whether the other's centre lies within this face."""
        return math.hypot(other.x - self.x, other.y - self.y) < self.size / 2

    def box(self, width: int, height: int) -> Box:
        """The part of the square that lies inside a picture of this size."""
        half = self.size / 2
        left, top = min(max(round(self.x - half), 0), width - 1), min(max(round(self.y - half), 0), height - 1)
        right, bottom = min(round(self.x + half), width), min(round(self.y + half), height)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))
