"""A plaster over a knuckle. Its outline is far stronger than any wrinkle, and would drown those around it."""

import numpy as np

from nearspan.core.arrays import Floats, Mask
from nearspan.features.filters import gabor_matrix

STRIDE = 2
# Lengths are in steps of the stride, for a picture of 110 × 55.
WINDOW = 2  # to either side
OUTLINE = 3  # beyond the flat windows
# The flattest window of a PolyU knuckle has 0.3 of its picture's usual slope, and under this in one picture of 200.
FLAT = 0.14
FILLS, FAR_SHARE = (2.0, 24.0), 0.01  # sigmas in pixels: the second counts only where the first reaches no skin
MOST_COVERED = 0.75  # beyond this share the picture is of something else, and is left as it is


class CoverFiller:
    """Finds parts that are too flat for skin, and fills them and their outline smoothly from the skin around."""

    def __init__(self, width: int, height: int, scale: float) -> None:
        stride = max(round(STRIDE * scale), 1)
        self._halving = [gabor_matrix(n, np.arange((stride - 1) / 2, n, stride), stride / 2) for n in (height, width)]
        self._steps = [
            np.minimum(np.arange(n) // stride, len(h) - 2) for n, h in zip((height, width), self._halving, strict=True)
        ]
        self._windows, self._outlines = (
            [_box(len(h) - 1, r) for h in self._halving] for r in (WINDOW, WINDOW + OUTLINE)
        )
        self._fills = [
            [gabor_matrix(n, np.arange(n, dtype=float), sigma * scale) for n in (height, width)] for sigma in FILLS
        ]

    def fill(self, image: Floats) -> Mask | None:
        """Change an image in place, and return where. One with no cover stays as it is."""
        small = _filtered(image, self._halving)
        corner = small[:-1, :-1]
        slopes = _filtered(np.abs(small[1:, :-1] - corner) + np.abs(small[:-1, 1:] - corner), self._windows)
        least = FLAT * float(slopes.sum()) / slopes.size
        if slopes.min() >= least:
            return None
        covered = (_filtered((slopes < least).astype(np.float32), self._outlines) > 0)[np.ix_(*self._steps)]
        if covered.mean() > MOST_COVERED:
            return None
        near, far = (_filtered(np.stack([image * ~covered, ~covered], dtype=np.float32), fill) for fill in self._fills)
        total, weight = near + FAR_SHARE * far
        image[covered] = (total / np.maximum(weight, 1e-9))[covered]
        return covered


def _filtered(planes: Floats, down_and_across: list[Floats]) -> Floats:
    return down_and_across[0] @ planes @ down_and_across[1].T


def _box(size: int, reach: int) -> Floats:
    near = (np.abs(np.arange(size)[:, None] - np.arange(size)) <= reach).astype(np.float32)
    return near / near.sum(1, keepdims=True)
