"""The faces in an uploaded photo, decoded no finer than they need. Faces and boxes are in the file's own pixels."""

import numpy as np
from numpy.typing import NDArray

from nearspan import faces
from nearspan.domain import Box, Limits
from nearspan.faces import Face
from nearspan.files.decoding import open_picture

SEARCHED_SIDE = 1000
SMALLEST_FINDABLE_FACE = 20
LARGE_PHOTO = 6_000_000  # pixels
# The detector needs some of what surrounds a face, and callers pass back the tight boxes that we gave them.
BOX_MARGIN = 0.25


class Photo:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self._data, self._limits = data, limits
        self.picture = open_picture(data, limits, colour=True, shrink_to=SEARCHED_SIDE)

    def find(self, min_face: int | None = None, max_faces: int | None = None) -> list[Face]:
        """The faces, most prominent first."""
        if min_face:
            self._refine(SMALLEST_FINDABLE_FACE / min_face)
        scale = self.picture.scale
        hurried = self.picture.size[0] * self.picture.size[1] >= LARGE_PHOTO
        found = faces.find_faces(self.picture.image, min_face and min_face * scale, max_faces, hurried)
        return [face.moved(1 / scale) for face in found]

    def find_in(self, box: Box) -> list[Face]:
        """The faces whose centre is in a box."""
        self._refine(2 * faces.DETAILED_FACE / min(box.width, box.height))
        wider, taller = round(box.width * BOX_MARGIN), round(box.height * BOX_MARGIN)
        left, top, width, height = self.picture.to_image(
            Box(box.x - wider, box.y - taller, box.width + 2 * wider, box.height + 2 * taller)
        )
        found = faces.find_faces(self.picture.image.crop((left, top, left + width, top + height)))
        placed = (face.moved(1, left, top).moved(1 / self.picture.scale) for face in found)
        return [face for face in placed if 0 <= face.x - box.x <= box.width and 0 <= face.y - box.y <= box.height]

    def register(self, face: Face) -> NDArray[np.uint8]:
        """The region to keep of one face."""
        self._refine(faces.DETAILED_FACE / face.size)
        return faces.register(self.picture.image, face.moved(self.picture.scale))

    def _refine(self, scale: float) -> None:
        if self.picture.scale < min(scale, 1):
            side = int(max(self.picture.size) * scale) + 1
            self.picture = open_picture(self._data, self._limits, colour=True, shrink_to=side)
