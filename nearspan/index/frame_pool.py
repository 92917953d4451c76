"""Several frames of one subject as one probe."""

from nearspan.core.arrays import Floats


def pool_frames(similarities: Floats) -> Floats:
    """(..., frames, subjects) → (..., subjects). It is never above the best frame's."""
    if similarities.shape[-2] == 1:
        return similarities[..., 0, :]
    # The mean alone lets poor frames spoil a good one; the best alone gives a stranger every frame's chance.
    return (similarities.mean(-2) + similarities.max(-2)) / 2
