"""Turned rectangles of a picture. A point is the complex number x + iy, so a product turns and scales."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Points = NDArray[np.complex128]


class Frame(NamedTuple):
    centre: complex
    across: complex  # from the middle of its left side to that of its right

    def scaled(self, scale: float) -> "Frame":
        """The same rectangle in a picture `scale` times as large."""
        return Frame(self.centre * scale, self.across * scale)

    def placed(self, points: Any, width: int, height: int) -> Any:
        """Points of its cut, in the picture."""
        return self.centre + (points - complex(width, height) / 2) * self.across / width

    def cut(self, picture: Pixels, width: int, height: int, smooth: bool = True) -> Pixels:
        """Its part of a picture, at this size. The picture's edges go on beyond it."""
        import cv2

        # Interpolation alone would skip pixels where the cut is much the smaller, and alias the creases.
        finer = max(int(abs(self.across) / width + 0.25), 1) if smooth else 1
        size = width * finer, height * finer
        step, first = self.across / size[0], self.placed(0.5 + 0.5j, *size) - (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA) if finer > 1 else pixels)
