"""Whether a face is good enough to enrol, or to be named."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.face import Face
from nearspan.faces.registration import inner_box

SMALLEST_JUDGEABLE = 32
SMALLEST_GOOD = 48
BLUR_SIGMAS = (0.8, 1.6, 3.2)
# Fine detail over coarse: above 0.5 in 99% of LFW and ORL, and below 0.45 once they are blurred by 2.5% of the face.
LEAST_SHARPNESS = 0.47
BURNT, MOST_BURNT = 250, 0.2  # a grey level, and its share of the face: at most 0.13 in LFW
DARK, MOST_DARK = 40, 0.95


def judgeable(face: Face) -> bool:
    """Whether a face, measured in the original photo's pixels, is large enough to be named."""
    return face.size >= SMALLEST_JUDGEABLE


def quality_warnings(region: NDArray[np.uint8], face: Face, is_poor: bool = False) -> tuple[str, ...]:
    """What makes this a poor sample. `face` is in the photo's own pixels, and `is_poor` is the encoder's view."""
    image = Image.fromarray(region)
    grey = np.asarray(image.crop(inner_box(*image.size)).convert("L"), np.float32)
    warnings = []
    if face.size < SMALLEST_GOOD:
        warnings.append(f"The face is tiny: {int(face.size)} pixels across. Use one of {SMALLEST_GOOD} or more.")
    elif sharpness(grey) < LEAST_SHARPNESS:
        warnings.append("The face is blurred. Use a sharper photo.")
    if np.mean(grey >= BURNT) > MOST_BURNT:
        warnings.append("The face is burnt out: much of it is overexposed to pure white. Use a photo in softer light.")
    elif np.mean(grey < DARK) > MOST_DARK:
        warnings.append("The face is very dark. Use a photo with more light on it.")
    if is_poor and not warnings:
        warnings.append("The face shows little of the person: it is grainy, blocky or soft. Use a clearer photo.")
    return tuple(warnings)


def sharpness(grey: NDArray[np.float32]) -> float:
    """A ratio of two bands of detail, so that it depends on neither the exposure nor the skin's tone."""
    import cv2

    sharp, soft, softer = (np.asarray(cv2.GaussianBlur(grey, (0, 0), sigma), np.float32) for sigma in BLUR_SIGMAS)
    return float(np.std(sharp - soft)) / max(float(np.std(soft - softer)), 1e-6)
