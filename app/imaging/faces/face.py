"""Where a face is."""

from dataclasses import dataclass, replace
from typing import Self

from app.domain import Box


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

    @property
    def prominence(self) -> float:
        """What orders the faces of one picture."""
        return self.size * self.confidence

    def moved(self, scale: float = 1.0, left: float = 0.0, top: float = 0.0) -> Self:
        """The same face in a picture `scale` times as large, where this picture's corner is at (left, top)."""
        return replace(self, x=self.x * scale + left, y=self.y * scale + top, size=self.size * scale)

    def box(self, width: int, height: int) -> Box:
        """The part of the square that lies inside a picture of this size."""
        half = self.size / 2
        left, top = min(max(round(self.x - half), 0), width - 1), min(max(round(self.y - half), 0), height - 1)
        right, bottom = min(round(self.x + half), width), min(round(self.y + half), height)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))
