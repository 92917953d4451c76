"""Whether two kept regions are of one photo. Between two live frames something always moves against the rest."""

import numpy as np
from numpy.typing import NDArray

SIDE, MARGIN, BLOCKS = 80, 8, 4  # pixels, pixels, and along each side of what is inside the margin
DETAIL_SIGMAS = 1.0, 3.0
MOST_STEPS, SETTLED = 10, 1e-3
FLAT_SHARE = 0.05  # A block with far less than this share of the usual detail agrees with any like it.
# Of the block that agrees least. At NUAA's webcam, frames of one sitting reach 0.95, and nine in ten copies 0.98.
SAME_FROM = 0.98


def is_same_photo(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    """Whatever has since been done to its size, its tones or its coding, or to the angle at which it is held."""
    import cv2

    greys = (cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) if one.ndim == 3 else one for one in (first, second))
    one, other = (cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) for grey in greys)
    inside, inner_side = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN], SIDE - 2 * MARGIN
    start = np.array([[1, 0, MARGIN], [0, 1, MARGIN]], np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, MOST_STEPS, SETTLED
    try:
        _, warp = cv2.findTransformECC(one[inside], other, start, cv2.MOTION_AFFINE, until)
    except cv2.error:  # It found nothing to align.
        return False
    one, other = (np.subtract(*(cv2.GaussianBlur(g, (0, 0), sigma) for sigma in DETAIL_SIGMAS)) for g in (one, other))
    aligned = cv2.warpAffine(other, warp, (inner_side, inner_side), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    a, b = (np.reshape(detail, (BLOCKS, inner_side // BLOCKS) * 2) for detail in (one[inside], aligned))
    ab, aa, bb = (product.sum((1, 3)) for product in (a * b, a * a, b * b))
    flat = FLAT_SHARE * aa.mean()
    return bool((ab + flat > SAME_FROM * np.sqrt((aa + flat) * (bb + flat))).all())
