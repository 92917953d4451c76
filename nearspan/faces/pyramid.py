"""One upload at whatever scale is asked for. A JPEG is decoded no finer than that."""

from collections.abc import Callable
from typing import Self

from PIL import Image

from nearspan.core.domain import Box
from nearspan.faces.face import Face
from nearspan.files.pictures import Picture


class Views:
    """Keeps the finest decoding so far. `decode` gives a picture whose longer side has at least so many pixels."""

    def __init__(self, decode: Callable[[int], Picture], first_side: int) -> None:
        self._decode = decode
        self.picture = decode(first_side)

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        """The views of a picture that is already decoded."""
        return cls(lambda _: Picture(image, image.size), 0)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in the file's own pixels."""
        return self.picture.size

    def at(self, scale: float) -> Picture:
        """The picture with at least this many pixels to each of the file's, or with all that the file has."""
        if self.picture.scale < min(scale, 1):
            self.picture = self._decode(int(max(self.size) * scale) + 1)
        return self.picture

    def showing(self, face: Face, pixels: float) -> tuple[Image.Image, Face]:
        """An image in which a face has at least so many pixels across, if the file has, and the face in it."""
        picture = self.at(pixels / face.size)
        return picture.image, face.moved(picture.scale)

    def part(self, box: Box, scale: float) -> tuple["Views", Box]:
        """The views of what a box holds, and where that lies in `picture.image`."""
        picture = self.at(scale)
        left, top, width, height = place = picture.to_image(box)
        return Views.of(picture.image.crop((left, top, left + width, top + height))), place
