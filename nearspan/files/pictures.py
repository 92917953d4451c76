"""A file, a Pillow image or an array to an upright 8-bit picture, or the reason why not."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps

from nearspan.core.domain import MIB, Box, Limits
from nearspan.errors import NearspanError, TooLarge, UnreadableImage
from nearspan.files.depth import array_pixels, image_pixels, load_pixels
from nearspan.files.formats import LARGEST_METADATA, read_header

# A path, a file's bytes, an image, or a (height, width) or (height, width, channels) array in RGB order.
PictureSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any]

# JPEG's own bound. Pillow spends 8 bytes a row, so a picture one pixel wide would cost far more than its pixels.
LONGEST_SIDE = 65_535
# Encoders write about ten. Each scan costs a pass over the whole picture, however few bytes it has.
MOST_JPEG_SCANS = 200
_JPEG_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]")
_JPEG_SCAN_START, _JPEG_END = b"\xff\xda", b"\xff\xd9"
# libjpeg reads up to 8 bytes past the data that it needs.
_JPEG_LOOKAHEAD = b"\x55" * 8
# A baseline JPEG with only JFIF's segment and quantisation tables before its height, width and number of colours.
_PLAIN_JPEG = re.compile(
    rb"\xff\xd8(?:\xff\xe0\0\x10JFIF.{10})?(?:\xff\xdb\0\x43.{65}|\xff\xdb\0\x84.{130})+\xff\xc0..\x08(..)(..)([\1\3])",
    re.DOTALL,
)
_JPEG_METADATA = b"\xff\xe1"  # EXIF or XMP, which may turn the picture.
_SIDEWAYS = (5, 6, 7, 8)

# Pillow warns about odd metadata in callers' files, which is nothing that an operator can act on.
warnings.filterwarnings("ignore", module=r"PIL\.", category=UserWarning)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Picture:
    """An upright picture in mode "L" or "RGB". `image` may be a reduced copy of the `size` that the file holds."""

    image: Image.Image
    size: tuple[int, int]

    @property
    def scale(self) -> float:
        """Pixels of `image` to one pixel of the file."""
        return max(self.image.size) / max(self.size)

    def to_image(self, box: Box) -> Box:
        """A box in the file's pixels, in those of `image`."""
        return _scaled(box, self.scale, self.image.size)


def open_picture(source: PictureSource, limits: Limits, colour: bool = False, shrink_to: int | None = None) -> Picture:
    """Decode a picture. With `shrink_to`, a JPEG may come reduced, with a longer side of at least that many pixels.

    An image or array that is passed in is left as it is.
    """
    if isinstance(source, str | os.PathLike):
        _check_bytes(Path(source).stat().st_size, limits)
        source = Path(source).read_bytes()
    if not isinstance(source, bytes | bytearray | memoryview | Image.Image | np.ndarray):
        raise TypeError(f"A picture is a path, bytes, a Pillow image or an array, not {type(source).__name__}.")
    with _decoder_failures(limits):
        if isinstance(source, np.ndarray):
            source = array_pixels(source)
        if isinstance(source, Image.Image):
            _check_size(source.size, limits)
            image = image_pixels(source.copy(), _mode(source, colour))
            return _upright(image, image.size, source.info)
        return _decoded(bytes(source), limits, colour, shrink_to)


def _decoded(data: bytes, limits: Limits, colour: bool, shrink_to: int | None) -> Picture:
    _check_bytes(len(data), limits)
    if Image.MAX_IMAGE_PIXELS is not None and limits.picture_pixels > Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = limits.picture_pixels
    if plain := _plain_jpeg(data, limits, colour, shrink_to):
        return plain
    header = read_header(data)
    _check_cost(header, data, limits)
    size, mode = header.size, _mode(header, colour)
    if header.format != "JPEG":
        image = load_pixels(header, data, mode)
        # The TIFF decoder has turned the picture already.
        return _upright(image, image.size, {} if header.format == "TIFF" else header.info)
    if data.endswith(_JPEG_END) or data.rfind(_JPEG_END) > data.rfind(_JPEG_SCAN_START):
        return _upright(_jpeg_pixels(header, mode, shrink_to), size, header.info)
    return _upright(_unended_jpeg_pixels(header, data, mode, shrink_to), size, header.info)


def _plain_jpeg(data: bytes, limits: Limits, colour: bool, shrink_to: int | None) -> Picture | None:
    """One that needs no reducing or turning goes straight to the decoder. Opening a crop takes longer than that."""
    if not (header := _PLAIN_JPEG.match(data)):
        return None
    size = int.from_bytes(header[2]), int.from_bytes(header[1])
    if (shrink_to and max(size) >= 2 * shrink_to) or not data.endswith(_JPEG_END) or _JPEG_METADATA in data:
        return None
    _check_size(size, limits)
    mode = "RGB" if colour and header[3] == b"\3" else "L"
    return Picture(Image.frombytes(mode, size, data, "jpeg", mode, ""), size)


def _mode(image: Image.Image, colour: bool) -> str:
    return "RGB" if colour and Image.getmodebase(image.mode) != "L" else "L"


def _jpeg_pixels(header: ImageFile.ImageFile, mode: str, shrink_to: int | None) -> Image.Image:
    factor = max(1, max(header.size) // shrink_to) if shrink_to else 1
    header.draft(mode, (max(1, header.width // factor), max(1, header.height // factor)))
    header.load()
    return image_pixels(header, mode)


def _unended_jpeg_pixels(header: ImageFile.ImageFile, data: bytes, mode: str, shrink_to: int | None) -> Image.Image:
    """A JPEG without its end marker, as small cameras send. One that lacks pixels as well is still refused.

    Adding the marker will not do alone: libjpeg would then paint whatever is missing grey.
    """
    data = data.removesuffix(_JPEG_END[:1])
    if not header.info.get("progressive"):
        return _jpeg_pixels(read_header(data + _JPEG_LOOKAHEAD), mode, shrink_to)
    # A progressive JPEG shows nothing before its marker. It is whole if more data would change nothing.
    ended, padded = (
        _jpeg_pixels(read_header(data + padding + _JPEG_END), mode, shrink_to)
        for padding in (b"", _JPEG_LOOKAHEAD * 64)
    )
    if ended.tobytes() != padded.tobytes():
        raise EOFError
    return ended


def _upright(image: Image.Image, size: tuple[int, int], info: dict[Any, Any]) -> Picture:
    """Turn a picture of the stored `size` as the EXIF or XMP data in its file's `info` say."""
    image.info = {name: value for name, value in info.items() if name != "transparency"}
    with suppress(Exception):  # Viewers show a picture whose metadata is damaged, as it is stored.
        if orientation := image.getexif().get(ExifTags.Base.Orientation):
            size = (size[1], size[0]) if orientation in _SIDEWAYS else size
            ImageOps.exif_transpose(image, in_place=True)
    return Picture(image, size)


@contextmanager
def _decoder_failures(limits: Limits) -> Iterator[None]:
    try:
        yield
    except NearspanError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels("The picture has too many pixels", limits) from None
    except MemoryError:
        raise TooLarge("The picture does not fit in the server's memory. Send a smaller one.") from None
    except Exception as error:  # On damaged input the decoders raise anything from OSError to KeyError.
        if "MAX_TEXT" in str(error):
            raise TooLarge(
                f"The picture's metadata is over the limit of {LARGEST_METADATA // MIB} MiB. Save it without metadata."
            ) from None
        raise UnreadableImage(
            "The picture is truncated or damaged. Check that it opens in a viewer, and send the whole file."
        ) from error


def _check_bytes(size: int, limits: Limits) -> None:
    if size > limits.picture_bytes:
        raise TooLarge(
            f"The picture has {size / MIB:.1f} MiB, and the limit is {limits.picture_bytes / MIB:g} MiB. "
            "Send a smaller one."
        )


def _check_size(size: tuple[int, int], limits: Limits) -> None:
    width, height = size
    if width * height > limits.picture_pixels or max(width, height) > LONGEST_SIDE:
        raise _too_many_pixels(f"The picture is {width}×{height}", limits)
    if not width * height:
        raise UnreadableImage("The picture is empty: it has no pixels. Check how it was cut out.")


def _check_cost(header: ImageFile.ImageFile, data: bytes, limits: Limits) -> None:
    _check_size(header.size, limits)
    if header.info.get("progressive") and len(_JPEG_SCAN.findall(data)) > MOST_JPEG_SCANS:
        raise TooLarge(f"The JPEG has more than {MOST_JPEG_SCANS} progressive scans. Save it again.")


def _too_many_pixels(finding: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"{finding}, and the limit is {limits.picture_pixels / 1e6:g} megapixels "
        f"and {LONGEST_SIDE:,} pixels a side. Scale it down."
    )


def _scaled(box: Box, scale: float, size: tuple[int, int]) -> Box:
    """Scale a box, and cut it to at least one pixel inside a picture of `size`."""

    def edges(start: int, length: int, end: int) -> tuple[int, int]:
        first = min(max(math.floor(start * scale + 0.5), 0), end - 1)
        return first, min(max(math.floor((start + length) * scale + 0.5), first + 1), end) - first

    (x, width), (y, height) = edges(box.x, box.width, size[0]), edges(box.y, box.height, size[1])
    return Box(x, y, width, height)
