"""A rectangle in shares of a picture, which stays the same whatever the picture's resolution."""

from typing import NamedTuple


class Area(NamedTuple):
    """The whole picture goes from 0 to 1 each way, from its top left."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    def turned(self, turns: int) -> "Area":
        """The same area, once the picture has had so many quarter turns anticlockwise."""
        area = self
        for _ in range(turns % 4):
            area = Area(area.top, 1 - area.right, area.bottom, 1 - area.left)
        return area

    def widened(self, margin: float) -> "Area":
        left, top, right, bottom = self
        return Area(max(left - margin, 0), max(top - margin, 0), min(right + margin, 1), min(bottom + margin, 1))

    def holds(self, x: float, y: float) -> bool:
        """Whether a point is inside. One beyond the picture counts as on its edge."""
        return self.left <= min(max(x, 0), 1) <= self.right and self.top <= min(max(y, 0), 1) <= self.bottom

    def slices(self, height: int, width: int) -> tuple[slice, slice]:
        """Its rows and columns in an array of this shape, and at least one of each."""
        top, left = min(round(self.top * height), height - 1), min(round(self.left * width), width - 1)
        bottom, right = max(round(self.bottom * height), top + 1), max(round(self.right * width), left + 1)
        return slice(top, bottom), slice(left, right)


WHOLE = Area()
