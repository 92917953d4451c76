"""Bringing a dim or washed-out face to the contrast that detectors and encoders were trained on."""

import math

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

DARKEST, BRIGHTEST = 0.01, 0.99  # shares of the pixels
# A face whose levels span less than this is stretched to it.
LEAST_SPAN = 128
MOST_GAIN = 16
SHADOW, LEAST_SHADOW = 72, 0.01  # a grey level, and a share of the pixels
# A face's darkest quarter is brought up to this share of its brightest level, where nearly all of LFW's are already.
# On Yale B, from one frontal picture, it takes a MobileFaceNet from 78% of members named to 93%.
SHADED, LEAST_SHADE, LEAST_GAMMA = 0.25, 0.36, 0.38
LIT_LEVEL = 230


def brightened(pixels: Pixels, face: Pixels) -> Pixels:
    """Stretch the levels of a picture until those of its part `face` span LEAST_SPAN. Most come back untouched."""
    sample = face[::2, ::2]
    shares = np.bincount(sample.ravel(), minlength=256).cumsum()
    low, high = shares.searchsorted((DARKEST * sample.size, BRIGHTEST * sample.size)).tolist()
    if high - low >= LEAST_SPAN:
        return pixels
    # The darkest level stays, unless the brightest would then pass white.
    return _stretched(pixels, low, LEAST_SPAN / max(high - low, 1), min(low, 255 - LEAST_SPAN))


def shade_softened(pixels: Pixels, face: Pixels) -> Pixels | None:
    """A picture whose part `face` is in hard light, with the gamma that shows what is in the shadows, or None."""
    import cv2

    sample = face[::2, ::2]
    shares = np.bincount((sample if sample.ndim == 2 else sample.max(2)).ravel(), minlength=256).cumsum()
    shade, lit = (shares.searchsorted(np.array([SHADED, 0.98]) * shares[-1]) + 1).tolist()
    if shade >= LEAST_SHADE * lit:
        return None
    curve = (np.arange(1, 257) / lit) ** max(math.log(LEAST_SHADE) / math.log(shade / lit), LEAST_GAMMA)
    table = (max(lit, LIT_LEVEL) * (curve - curve[0] / 2)).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(pixels, table), np.uint8)


def exposed(pixels: Pixels) -> Pixels:
    """A whole picture, made brighter if all of it is dark. A face may be any small part, so nothing is burnt out."""
    brightest = int(pixels[::4].max())
    return pixels if brightest >= LEAST_SPAN else _stretched(pixels, 0, LEAST_SPAN / max(brightest, 1), 0)


def shadows_lifted(pixels: Pixels) -> Pixels | None:
    """The picture with its shadows spread over all levels and the rest burnt out. None where it has hardly any."""
    counts = np.bincount(pixels[::4, ::4].ravel(), minlength=256)
    shares = counts[:SHADOW].cumsum()
    if shares[-1] < LEAST_SHADOW * counts.sum():
        return None
    low, high = shares.searchsorted((DARKEST * shares[-1], BRIGHTEST * shares[-1])).tolist()
    return _stretched(pixels, low, 255 / max(high - low, 1), 0)


def middle(pixels: Pixels) -> Pixels:
    """The central half of a picture each way. Where a face has been centred, that is the face without its backdrop."""
    height, width = pixels.shape[:2]
    return pixels[height // 4 : height - height // 4, width // 4 : width - width // 4]


def _stretched(pixels: Pixels, low: int, gain: float, floor: int) -> Pixels:
    import cv2

    table = ((np.arange(256) - low) * min(gain, MOST_GAIN) + floor).round().clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(pixels, table), np.uint8)
