"""One frame of a video, of which only the parts that are looked at are converted."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.face import Face

SURROUNDINGS = 1.5  # in faces' sizes, each way from the centre
OUTLINE_SIZE = (48, 27)


@dataclass(frozen=True)
class Frame:
    """`pixels` are (height, width, 3) in OpenCV's order, BGR. `seconds` may count from any moment."""

    pixels: NDArray[np.uint8]
    seconds: float

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def reduced(self, scale: float) -> NDArray[np.uint8]:
        """The whole frame in RGB."""
        import cv2

        pixels = self.pixels
        while scale < 0.4:  # Interpolating averages two pixels each way, and would skip the rest.
            pixels, scale = _resized(pixels, 0.5), 2 * scale
        return np.asarray(cv2.cvtColor(_resized(pixels, scale), cv2.COLOR_BGR2RGB), np.uint8)

    def outline(self) -> NDArray[np.int16]:
        """The mean levels of a coarse grid, which a camera's noise leaves still and a passing head does not."""
        import cv2

        sampled = cv2.resize(self.pixels, [4 * side for side in OUTLINE_SIZE], interpolation=cv2.INTER_LINEAR)
        return cv2.resize(sampled, OUTLINE_SIZE, interpolation=cv2.INTER_AREA).astype(np.int16)

    def around(self, face: Face) -> tuple[Image.Image, int, int]:
        """The RGB picture of a face's surroundings, and where its left and top are in the frame."""
        import cv2

        left, top, width, height = Face(face.x, face.y, math.ceil(2 * SURROUNDINGS * face.size)).box(*self.size)
        part = cv2.cvtColor(self.pixels[top : top + height, left : left + width], cv2.COLOR_BGR2RGB)
        return Image.fromarray(part), left, top


def _resized(pixels: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    import cv2

    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)
