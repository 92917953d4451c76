"""The faces in an uploaded photo. Faces and boxes are in the upright file's own pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.core.domain import Box, Limits
from nearspan.faces.cascades.detector import CascadeDetector
from nearspan.faces.face import Face, Landmarks
from nearspan.faces.pyramid import Views
from nearspan.faces.registration import register, registered_landmarks
from nearspan.files.pictures import Picture, PictureSource, open_picture

CASCADES = "cascades"
# The detector needs some of what surrounds a face, and callers pass back the tight boxes that we gave them.
BOX_MARGIN = 0.25


class Detector(Protocol):
    searched_side: int
    """The longer side, in pixels, at which most photos need only be decoded once."""
    detailed_face: int
    """A face with this many pixels across has nearly all the detail that matching uses."""
    quick_cuts: bool
    glanced_face: int
    glanced_across: int
    """How many of the smallest faces fit along a video's frame, for a glance to keep up with it."""

    def find(self, views: Views, min_face: float | None, min_confidence: float | None) -> list[Face]:
        """The faces, in any order. `min_face` says how far down to look."""

    def glance(self, pixels: NDArray[np.uint8]) -> list[Face]:
        """Places that may be upright faces of `glanced_face` pixels or more, by one scan. `near` confirms them."""

    def near(self, image: Image.Image, guess: Face) -> Face | None:
        """The face where one is expected, the same way up."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a finder saw in a kept region. Analyses from two finders cannot be compared."""

    finder: str
    landmarks: Landmarks
    """In the region's pixels."""
    embedding: NDArray[np.float32] | None = None
    """Of length one. None without networks."""
    flaws: Sequence[float] | None = None
    """See `faces.flaws`. None without networks, and where an earlier version stored the analysis."""


class Photo:
    """`FaceFinder.open` makes one. `describe` gives the analysis of a region that has been cut, from its landmarks."""

    def __init__(
        self,
        source: PictureSource,
        limits: Limits,
        detector: Detector | None = None,
        describe: Callable[[NDArray[np.uint8], Landmarks], Analysis] = lambda _, points: Analysis(CASCADES, points),
    ) -> None:
        self._detector, self._describe = detector or CascadeDetector(), describe
        self._views = Views(
            lambda side: open_picture(source, limits, colour=True, shrink_to=side), self._detector.searched_side
        )

    @property
    def picture(self) -> Picture:
        """The photo, as finely as it has been decoded so far."""
        return self._views.picture

    def find(
        self, min_face: int | None = None, max_faces: int | None = None, min_confidence: float | None = None
    ) -> list[Face]:
        """The faces, most prominent first. Without `min_confidence`, the detector applies its own."""
        found = self._detector.find(self._views, min_face, min_confidence)
        return _by_prominence([face for face in found if face.size >= (min_face or 0)])[:max_faces]

    def find_in(self, box: Box) -> list[Face]:
        """The faces whose centre is in a box, most prominent first."""
        wider, taller = round(box.width * BOX_MARGIN), round(box.height * BOX_MARGIN)
        around = Box(box.x - wider, box.y - taller, box.width + 2 * wider, box.height + 2 * taller)
        part, place = self._views.part(around, 2 * self._detector.detailed_face / min(box.width, box.height))
        found = self._detector.find(part, None, None)
        placed = (face.moved(1, place.x, place.y).moved(1 / self.picture.scale) for face in _by_prominence(found))
        return [face for face in placed if 0 <= face.x - box.x <= box.width and 0 <= face.y - box.y <= box.height]

    def register(self, face: Face) -> NDArray[np.uint8]:
        """The region to keep of one face: upright, 160×160, in the photo's colours."""
        return register(*self._views.showing(face, self._detector.detailed_face), self._detector.quick_cuts)

    def cut(self, face: Face) -> tuple[NDArray[np.uint8], Analysis]:
        """The region to keep of one face, and its analysis, which depends on nothing but that region."""
        pixels = self.register(face)
        return pixels, self._describe(pixels, registered_landmarks(face))


def _by_prominence(faces: list[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -face.prominence)
