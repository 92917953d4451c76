"""A file's bytes to an upright 8-bit picture, or the reason why not."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import ExifTags, Image, ImageFile

from nearspan.domain import MIB, Box, Limits
from nearspan.errors import NearspanError, TooLarge, UnreadableImage
from nearspan.files.depth import load_pixels
from nearspan.files.formats import read_header

# JPEG's own bound. Pillow spends 8 bytes a row, so a picture one pixel wide would cost far more than its pixels.
LONGEST_SIDE = 65_535
# Encoders write about ten. Each scan costs a pass over the whole picture, however few bytes it has.
MOST_JPEG_SCANS = 200
_JPEG_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]")
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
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


def open_picture(data: bytes, limits: Limits, colour: bool = False, shrink_to: int | None = None) -> Picture:
    """Decode a picture. With `shrink_to`, a JPEG may come reduced, with a longer side of at least that many pixels."""
    if len(data) > limits.picture_bytes:
        raise TooLarge(
            f"The picture has {len(data) / MIB:.1f} MiB, and the limit is {limits.picture_bytes / MIB:g} MiB. "
            "Send a smaller one."
        )
    if Image.MAX_IMAGE_PIXELS is not None and limits.picture_pixels > Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = limits.picture_pixels
    with _decoder_failures(limits):
        header = read_header(data)
        _check_cost(header, data, limits)
        width, height = header.size
        mode = "RGB" if colour and Image.getmodebase(header.mode) != "L" else "L"
        if header.format == "JPEG":
            factor = max(1, max(width, height) // shrink_to) if shrink_to else 1
            header.draft(mode, (max(1, width // factor), max(1, height // factor)))
        image = load_pixels(header, data, mode)
    if header.format != "JPEG":
        width, height = image.size
    orientation = _orientation(header)
    if orientation in _TO_UPRIGHT:
        image = image.transpose(_TO_UPRIGHT[orientation])
    return Picture(image, (height, width) if orientation in _SIDEWAYS else (width, height))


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
        raise UnreadableImage(
            "The picture is truncated or damaged. Check that it opens in a viewer, and send the whole file."
        ) from error


def _check_cost(header: ImageFile.ImageFile, data: bytes, limits: Limits) -> None:
    width, height = header.size
    if width * height > limits.picture_pixels or max(width, height) > LONGEST_SIDE:
        raise _too_many_pixels(f"The picture is {width}×{height}", limits)
    if header.info.get("progressive") and len(_JPEG_SCAN.findall(data)) > MOST_JPEG_SCANS:
        raise TooLarge(f"The JPEG has more than {MOST_JPEG_SCANS} progressive scans. Save it again.")


def _too_many_pixels(finding: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"{finding}, and the limit is {limits.picture_pixels / 1e6:g} megapixels "
        f"and {LONGEST_SIDE:,} pixels a side. Scale it down."
    )


def _orientation(loaded: ImageFile.ImageFile) -> int:
    """The EXIF orientation that is still to apply: the TIFF and HEIC decoders apply their own."""
    if loaded.format == "TIFF" or (loaded.format == "JPEG" and "exif" not in loaded.info and "xmp" not in loaded.info):
        return 1
    try:
        return int(loaded.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers show a picture whose metadata is damaged, as it is stored.
        return 1


def _scaled(box: Box, scale: float, size: tuple[int, int]) -> Box:
    """Scale a box, and cut it to at least one pixel inside a picture of `size`."""

    def edges(start: int, length: int, end: int) -> tuple[int, int]:
        first = min(max(math.floor(start * scale + 0.5), 0), end - 1)
        return first, min(max(math.floor((start + length) * scale + 0.5), first + 1), end) - first

    (x, width), (y, height) = edges(box.x, box.width, size[0]), edges(box.y, box.height, size[1])
    return Box(x, y, width, height)
