"""One face in one frame: how good a view it is, and whether it shows the same person as another."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.core.arrays import Floats
from nearspan.faces.face import Face
from nearspan.faces.finder import FaceFinder
from nearspan.faces.photos import Analysis
from nearspan.faces.quality import sharpness
from nearspan.faces.registration import FACE_SIDE, cut, inner_box, register, registered_landmarks

THUMBNAIL_SIZE = (40, 48)
SHADING_SIGMA, MOST_SHIFT = 2.5, 3  # pixels of the thumbnail
# A picture to be recognised has the whole head, and too little around it for a neighbour's face to be taken for it.
PICTURE_SIDE, LARGEST_PICTURED = 1.75, 112  # in faces' sizes, and pixels
SHARP = 0.65  # the `sharpness` of a typical face in LFW
HALF_PROFILE = 0.2  # how far the nose is from the middle, in faces' sizes


@dataclass(frozen=True, eq=False)
class Shot:
    """`face` is in the frame's pixels, and `placed` is the same face in `surroundings`."""

    finder: FaceFinder
    seconds: float
    face: Face
    surroundings: Image.Image
    placed: Face

    @cached_property
    def _region(self) -> NDArray[np.uint8]:
        return register(self.surroundings, self.placed, quick=True)

    @cached_property
    def _inner(self) -> Image.Image:
        region = Image.fromarray(self._region)
        return region.crop(inner_box(*region.size)).convert("L")

    @cached_property
    def thumbnail(self) -> Floats:
        """The features without the shading."""
        import cv2

        small = np.asarray(self._inner.resize(THUMBNAIL_SIZE, Image.Resampling.BOX), np.float32)
        return small - cv2.GaussianBlur(small, (0, 0), SHADING_SIGMA)

    def correlation(self, other: "Shot") -> float:
        """That of the two thumbnails, at the best of a few shifts, since landmarks tremble from frame to frame."""
        import cv2

        inner = other.thumbnail[MOST_SHIFT:-MOST_SHIFT, MOST_SHIFT:-MOST_SHIFT]
        return float(cv2.matchTemplate(self.thumbnail, inner, cv2.TM_CCOEFF_NORMED).max())

    @cached_property
    def analysis(self) -> Analysis:
        return self.finder.described(self._region, registered_landmarks(self.face))

    @cached_property
    def quality(self) -> float:
        """Up to 1, for a face that is large, sharp, whole and sure, and looks at the camera."""
        face = self.face
        frontal = math.exp(-0.5 * (face.points[2][0] / HALF_PROFILE) ** 2)
        sharp = min(sharpness(np.asarray(self._inner, np.float32)) / SHARP, 1)
        return min(face.size / FACE_SIDE, 1) * sharp * face.in_view * face.confidence * frontal

    def picture(self) -> NDArray[np.uint8]:
        """The level head in RGB. It is never enlarged, so that a face too small to judge stays so."""
        face_side = min(self.face.size, LARGEST_PICTURED)
        return cut(self.surroundings, self.placed, face_side, round(PICTURE_SIDE * face_side))
