"""A plaster over a knuckle. Its outline is far stronger than any wrinkle, and would drown those around it."""

import numpy as np

from nearspan.arrays import Floats
from nearspan.features.filters import gabor_matrix

STRIDE = 2
# Lengths are in steps of the stride, for a picture of 110 × 55.
WINDOW = 2  # to either side
OUTLINE = 3  # beyond the flat windows
# The flattest window of a PolyU knuckle has 0.3 of its picture's usual slope, and under this in one picture of 200.
FLAT = 0.14
FILLS = ((2.0, 1.0), (6.0, 0.01))  # sigmas in pixels: the second counts only where the first reaches no skin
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
            (share, *(gabor_matrix(n, np.arange(n, dtype=float), sigma * scale) for n in (height, width)))
            for sigma, share in FILLS
        ]

    def fill(self, images: Floats) -> None:
        """Change images (n, height, width) in place. Those with no cover stay as they are."""
        small = self._halving[0] @ images @ self._halving[1].T
        corner = small[:, :-1, :-1]
        slopes = (
            self._windows[0] @ np.hypot(small[:, 1:, :-1] - corner, small[:, :-1, 1:] - corner) @ self._windows[1].T
        )
        flat = slopes < FLAT * slopes.mean((1, 2), keepdims=True)
        for place in np.flatnonzero(flat.any((1, 2))):
            covered = (self._outlines[0] @ flat[place] @ self._outlines[1].T > 0)[np.ix_(*self._steps)]
            if covered.mean() < MOST_COVERED:
                layers = np.stack([images[place] * ~covered, ~covered], dtype=np.float32)
                total, weight = sum(share * (down @ layers @ across.T) for share, down, across in self._fills)
                images[place][covered] = (total / np.maximum(weight, 1e-9))[covered]


def _box(size: int, reach: int) -> Floats:
    near = (np.abs(np.arange(size)[:, None] - np.arange(size)) <= reach).astype(np.float32)
    return near / near.sum(1, keepdims=True)
