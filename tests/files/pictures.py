"""One picture, saved in every way that people save pictures."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from nearspan import datasets

ORIGINAL = datasets.face(0, 0)
GREY = np.asarray(ORIGINAL)
COLOUR = np.dstack([GREY] * 3)
STORED_FOR_ORIENTATION = {
    1: GREY,
    2: GREY[:, ::-1],
    3: GREY[::-1, ::-1],
    4: GREY[::-1],
    5: GREY.T,
    6: GREY.T[::-1],
    7: GREY.T[::-1, ::-1],
    8: GREY.T[:, ::-1],
}


def saved(picture, format="PNG", **options):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def oriented(pixels, orientation, format, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(pixels, format, exif=exif.tobytes(), **options)


def deep(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def raw_png(width, height, depth, colour_type, rows, interlaced=False):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    body = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")


def interlaced_png():
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = [row for top, left, down, across in passes for row in GREY[top::down, left::across]]
    return raw_png(*ORIGINAL.size, 8, 0, rows, interlaced=True)


def deep_colour_tiff(bits, compression):
    import cv2

    return cv2.imencode(".tiff", deep(COLOUR, bits), [cv2.IMWRITE_TIFF_COMPRESSION, compression])[1].tobytes()


def netpbm(magic, maximum, samples):
    return b"%s\n# a comment\n%d %d\n%d\n" % (magic, *ORIGINAL.size, maximum) + samples


def heic(orientation=1):
    import pillow_heif

    pillow_heif.register_heif_opener()
    return oriented(np.dstack([STORED_FOR_ORIENTATION[orientation]] * 3), orientation, "HEIF", quality=90)


VARIANTS = {
    "jpeg": lambda: saved(GREY, "JPEG", quality=95),
    "jpeg colour": lambda: saved(COLOUR, "JPEG", quality=95),
    "jpeg progressive": lambda: saved(COLOUR, "JPEG", quality=95, progressive=True),
    "jpeg cmyk": lambda: saved(ORIGINAL.convert("RGB").convert("CMYK"), "JPEG", quality=95),
    "jpeg rgb": lambda: saved(COLOUR, "JPEG", quality=95, keep_rgb=True),
    "jpeg with a trailer": lambda: saved(GREY, "JPEG", quality=95) + b"motion photo" * 9,
    "jpeg with broken exif": lambda: saved(GREY, "JPEG", quality=95, exif=b"Exif\0\0not a TIFF header"),
    "mpo": lambda: saved(COLOUR, "MPO", quality=95, save_all=True, append_images=[Image.new("RGB", (9, 9))]),
    "png": lambda: saved(GREY),
    "png palette": lambda: saved(ORIGINAL.convert("RGB").quantize(256)),
    "png alpha": lambda: saved(ORIGINAL.convert("RGBA")),
    "png grey alpha": lambda: saved(ORIGINAL.convert("LA")),
    "png drawn in alpha": lambda: saved(np.dstack([0 * COLOUR, 255 - GREY])),
    "png 16": lambda: saved(deep(GREY, 16)),
    "png 12 in 16": lambda: saved(deep(GREY, 12)),
    "png colour 16": lambda: raw_png(*ORIGINAL.size, 16, 2, deep(COLOUR, 16).astype(">u2")),
    "png colour 10 in 16": lambda: raw_png(*ORIGINAL.size, 16, 2, deep(COLOUR, 10).astype(">u2")),
    "png interlaced": interlaced_png,
    "png animated": lambda: saved(GREY, save_all=True, append_images=[ORIGINAL.rotate(90)]),
    "webp": lambda: saved(COLOUR, "WEBP", quality=95),
    "webp lossless alpha": lambda: saved(ORIGINAL.convert("RGBA"), "WEBP", lossless=True),
    "avif": lambda: saved(COLOUR, "AVIF", quality=95, speed=10),
    "heic": heic,
    "tiff": lambda: saved(GREY, "TIFF"),
    "tiff big": lambda: saved(GREY, "TIFF", big_tiff=True),
    "tiff lzw": lambda: saved(COLOUR, "TIFF", compression="tiff_lzw"),
    "tiff jpeg": lambda: saved(COLOUR, "TIFF", compression="jpeg", quality=95),
    "tiff cmyk": lambda: saved(ORIGINAL.convert("CMYK"), "TIFF"),
    "tiff lab": lambda: saved(ORIGINAL.convert("RGB").convert("LAB"), "TIFF"),
    "tiff 16": lambda: saved(deep(GREY, 16), "TIFF"),
    "tiff 16 big-endian": lambda: saved(deep(GREY, 16).astype(">u2"), "TIFF"),
    "tiff 14 in 16": lambda: saved(deep(GREY, 14), "TIFF"),
    "tiff 12 in 16": lambda: saved(deep(GREY, 12), "TIFF", compression="tiff_adobe_deflate"),
    "tiff 8 in 16": lambda: saved(deep(GREY, 8), "TIFF"),
    "tiff 16 white is zero": lambda: saved(65535 - deep(GREY, 16), "TIFF").replace(
        struct.pack("<HHIH", 262, 3, 1, 1), struct.pack("<HHIH", 262, 3, 1, 0)
    ),
    "tiff colour 16": lambda: deep_colour_tiff(16, 1),
    "tiff colour 12 in 16": lambda: deep_colour_tiff(12, 1),
    "tiff colour 12 in 16 lzw": lambda: deep_colour_tiff(12, 5),
    "tiff 32": lambda: saved(GREY.astype(np.int32), "TIFF"),
    "tiff float": lambda: saved((GREY / 255).astype(np.float32), "TIFF"),
    "bmp": lambda: saved(GREY, "BMP"),
    "bmp colour": lambda: saved(COLOUR, "BMP"),
    "gif": lambda: saved(GREY, "GIF"),
    "gif animated": lambda: saved(GREY, "GIF", save_all=True, append_images=[ORIGINAL.rotate(90)]),
    "pgm": lambda: saved(GREY, "PPM"),
    "pgm plain": lambda: netpbm(b"P2", 255, " ".join(map(str, GREY.ravel())).encode()),
    "pgm 7": lambda: netpbm(b"P5", 127, (GREY // 2).tobytes()),
    "pgm 12": lambda: netpbm(b"P5", 4095, deep(GREY, 12).astype(">u2").tobytes()),
    "pgm 16": lambda: netpbm(b"P5", 65535, deep(GREY, 16).astype(">u2").tobytes()),
    "ppm": lambda: saved(COLOUR, "PPM"),
    "ppm 16": lambda: netpbm(b"P6", 65535, deep(COLOUR, 16).astype(">u2").tobytes()),
}


def mutated(data, chance):
    """The bytes with a few changed, dropped or repeated, mostly where the headers are."""
    data = bytearray(data)
    for _ in range(chance.integers(1, 5)):
        place = int(chance.choice([chance.integers(200), len(data) - chance.integers(200), chance.integers(2**20)]))
        place %= len(data)
        insert = [chance.bytes(1), chance.bytes(4), b"\xff" * 4, bytes(4), b"\x7f"][chance.integers(5)]
        data[place : place + (len(insert) if chance.random() < 0.85 else chance.integers(9))] = insert
    return bytes(data)
