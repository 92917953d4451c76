"""Whether a face is good enough to enrol, or to be named."""

import numpy as np
from numpy.typing import NDArray

from app.imaging.faces.face import Face

SMALLEST_JUDGEABLE = 32
SMALLEST_GOOD = 56


def judgeable(face: Face) -> bool:
    """Whether a face, measured in the original photo's pixels, is large enough to be named."""
    return face.size >= SMALLEST_JUDGEABLE


def quality_warnings(region: NDArray[np.uint8], face: Face) -> tuple[str, ...]:
    """What would make this a poor sample. `face` is measured in the original photo's pixels."""
    if face.size < SMALLEST_GOOD:
        return (f"The face is tiny: {face.size:.0f} pixels across. Use a photo where it has {SMALLEST_GOOD} or more.",)
    return ()
