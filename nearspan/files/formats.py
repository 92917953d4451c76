"""Telling a picture's format from its first bytes, and opening it with that one decoder."""

import io
import re
from importlib import import_module

from PIL import Image, ImageFile, PngImagePlugin

from nearspan.domain import MIB
from nearspan.errors import UnreadableImage, UnsupportedFormat

SIGNATURE_BYTES = 64
SUPPORTED = "JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PGM/PPM"
# Editors leave megabytes of history in a PNG's XMP, and Pillow refuses a chunk that unpacks to more than one.
LARGEST_METADATA = 64 * MIB
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, LARGEST_METADATA)

# Each group is named after Pillow's plugin. AVIF comes before HEIF, whose container it shares.
_SIGNATURES = re.compile(
    rb"(?P<Jpeg>\xff\xd8\xff)"
    rb"|(?P<Png>\x89PNG\r\n\x1a\n)"
    rb"|(?P<WebP>RIFF....WEBP)"
    rb"|(?P<Avif>....ftyp(?:....)*?avi[fs])"
    rb"|(?P<Heif>....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1))"
    rb"|(?P<Tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<Bmp>BM.{13}\0\0\0)"
    rb"|(?P<Gif>GIF8[79]a)"
    rb"|(?P<Ppm>P[1-6]\s+(?:#|\d+\s+[\d#]))",
    re.DOTALL,
)


def format_of(data: bytes) -> str | None:
    """The supported format that these bytes start as, if any."""
    match = _SIGNATURES.match(data, 0, SIGNATURE_BYTES)
    return match.lastgroup if match else None


def read_header(data: bytes) -> ImageFile.ImageFile:
    """Open a picture without decoding its pixels. No decoder but its own format's sees the bytes."""
    name = format_of(data)
    if name is None:
        if not data:
            raise UnreadableImage("The file is empty. Send it again.")
        raise UnsupportedFormat(f"This is no picture in a supported format. Send {SUPPORTED}.")
    if name.upper() not in Image.OPEN:
        _register(name)
    if name == "Jpeg":
        # The plain class reads an MPO's first picture, and spares parsing the index of the others.
        return import_module("PIL.JpegImagePlugin").JpegImageFile(io.BytesIO(data))
    factory, _ = Image.OPEN[name.upper()]
    return factory(io.BytesIO(data), "")


def _register(name: str) -> None:
    if name != "Heif":
        import_module(f"PIL.{name}ImagePlugin")
        return
    try:
        import pillow_heif
    except ImportError:
        raise UnsupportedFormat(
            "This is a HEIC picture, and the server lacks the 'heic' extra. "
            "Install it there with pip install 'nearspan[heic]', or send a JPEG."
        ) from None
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
