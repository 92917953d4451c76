"""Kept regions as PNG."""

import base64

import numpy as np
from numpy.typing import NDArray

LARGEST_UNCOMPRESSED = 48 * 1024  # Compressing a region this small would take most of an export's time.


def encode_png(pixels: NDArray[np.uint8]) -> bytes:
    """A lossless PNG, without metadata, of (height, width) or (height, width, 3) pixels."""
    # Pillow tries five filters on every row even when it compresses nothing: 0.5 ms for a knuckle, against 0.03.
    import cv2

    stored = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    in_its_order = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", in_its_order, stored if pixels.size <= LARGEST_UNCOMPRESSED else [])[1].tobytes()


def png_url(pixels: NDArray[np.uint8]) -> str:
    return "data:image/png;base64," + base64.b64encode(encode_png(pixels)).decode()
