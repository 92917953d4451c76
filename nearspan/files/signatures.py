"""Telling what a file holds from its first bytes. It loads no decoder, so the command line starts quickly."""

import re

SIGNATURE_BYTES = 64
NPY_SIGNATURE = b"\x93NUMPY"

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
