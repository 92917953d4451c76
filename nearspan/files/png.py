"""Kept regions as PNG, written and read at close to the speed of a copy.

Pillow tries five filters on every row, which costs more than decoding the upload did.
"""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from nearspan.errors import UnreadableImage

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB = 0, 2
NO_FILTER, UP_FILTER = 0, 2
# A region up to this size is stored as it is: compressing it would double the time of an import.
LARGEST_UNCOMPRESSED = 48 * 1024
_HEADER = struct.Struct(">IIBBBBB")
_HEADER_START, _DATA_START, _DATA_END = 16, 41, -16


def encode_png(pixels: NDArray[np.uint8]) -> bytes:
    """A lossless PNG, without metadata, of (height, width) or (height, width, 3) pixels."""
    height, width = pixels.shape[:2]
    values = pixels.reshape(height, -1)
    rows = np.empty((height, 1 + values.shape[1]), np.uint8)
    rows[:, 1:] = values
    if pixels.size <= LARGEST_UNCOMPRESSED:
        rows[:, 0] = NO_FILTER
        stream = zlib.compress(rows.data, 0)
    else:
        rows[:, 0] = UP_FILTER
        rows[1:, 1:] -= values[:-1]
        packer = zlib.compressobj(1, strategy=zlib.Z_HUFFMAN_ONLY)
        stream = packer.compress(rows.data) + packer.flush()
    header = _HEADER.pack(width, height, 8, RGB if pixels.ndim == 3 else GREY, 0, 0, 0)
    return b"".join((SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", stream), _chunk(b"IEND", b"")))


def decode_png(data: bytes) -> NDArray[np.uint8]:
    """The pixels that `encode_png` was given. Not for uploads: it reads no other PNG, and knows no limits."""
    try:
        width, height, _, colour, *_ = _HEADER.unpack_from(data, _HEADER_START)
        stream = zlib.decompress(memoryview(data)[_DATA_START:_DATA_END])
        rows = np.frombuffer(stream, np.uint8).reshape(height, -1)
        values = np.cumsum(rows[:, 1:], axis=0, dtype=np.uint8) if rows[0, 0] == UP_FILTER else rows[:, 1:].copy()
        return values.reshape((height, width, 3) if colour == RGB else (height, width))
    except (struct.error, zlib.error, ValueError) as error:
        raise UnreadableImage("A stored sample is damaged. Delete it, or restore it from a backup.") from error


def _chunk(name: bytes, body: bytes) -> bytes:
    return b"".join((len(body).to_bytes(4), name, body, zlib.crc32(body, zlib.crc32(name)).to_bytes(4)))
