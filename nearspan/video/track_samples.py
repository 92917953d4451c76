"""One face in one frame: how good a view it is, and whether it shows the same person as another."""

import io
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from nearspan.core.arrays import Floats
from nearspan.faces.face import Face
from nearspan.faces.finder import FaceFinder
from nearspan.faces.liveness.network import SCENE
from nearspan.faces.photos import Analysis
from nearspan.faces.quality import sharpness
from nearspan.faces.registration import FACE_SIDE, inner_box, register, registered_landmarks

THUMBNAIL_SIZE = (40, 48)
SHADING_SIGMA, MOST_SHIFT = 2.5, 3  # pixels of the thumbnail
SMALLEST_NEIGHBOUR, HIDDEN = 0.4, 0.6  # of the face's size, and the radius to paint over, of the neighbour's
JPEG_QUALITY = 95
SHARP = 0.65  # the `sharpness` of a typical face in LFW
HALF_PROFILE = 0.2  # how far the nose is from the middle, in faces' sizes


@dataclass(frozen=True, eq=False)
class TrackSample:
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

    def correlation(self, other: "TrackSample") -> float:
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

    def picture(self) -> bytes:
        """A JPEG of the scene that liveness needs. Other faces are painted over, so that this one is judged."""
        square = square_within(self.placed, SCENE, self.surroundings.size)
        scene, face = self.surroundings.crop(square), self.placed.moved(1, -square[0], -square[1])
        detector, mask = self.finder.detector, Image.new("1", scene.size)
        factor = max(int(SMALLEST_NEIGHBOUR * face.size / detector.glanced_face), 1)
        for guess in (guess.moved(factor) for guess in detector.glance(np.asarray(scene.reduce(factor)))):
            if not face.covers(guess) and (other := detector.near(scene, guess)) and not face.covers(other):
                ImageDraw.Draw(mask).circle((other.x, other.y), HIDDEN * other.size, 1)
        ImageDraw.Draw(mask).circle((face.x, face.y), HIDDEN * face.size, 0)
        if mask.getbbox():
            scene.paste(scene.resize((1, 1), Image.Resampling.BOX).resize(scene.size), mask)
        scene.save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
        return file.getvalue()


def square_within(face: Face, side: float, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of `side` faces' sizes each way around a face, moved or cut to fit a picture."""
    width, height = (min(math.ceil(side * face.size), whole) for whole in size)
    left = min(max(round(face.x - width / 2), 0), size[0] - width)
    top = min(max(round(face.y - height / 2), 0), size[1] - height)
    return left, top, left + width, top + height
