"""Opening a picture with the one decoder that its first bytes call for."""

import io
from importlib import import_module

from PIL import Image, ImageFile, PngImagePlugin

from nearspan.core.domain import MIB
from nearspan.errors import UnreadableImage, UnsupportedFormat
from nearspan.files.signatures import format_of

SUPPORTED = "JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PGM/PPM"
# Editors leave megabytes of history in a PNG's XMP, and Pillow refuses a chunk that unpacks to more than one.
LARGEST_METADATA = 64 * MIB
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, LARGEST_METADATA)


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
