"""Whether a picture that the caller has cut out holds enough to identify anybody."""

from functools import cache

import numpy as np

from nearspan.errors import PoorQuality
from nearspan.features.face_maps import HEIGHT, WIDTH
from nearspan.features.face_texture import CropTexture
from nearspan.features.feature import Framing
from nearspan.samples.regions import Region

SMALLEST_GOOD_FACE = 24  # pixels across
# Of ln(fine detail / coarse detail). It is near −0.8 on ORL, LFW and Yale B, and here with a blur of 3% of the width.
LEAST_SHARPNESS = -1.25


def check_size(width: int, height: int, shortest_side: int) -> None:
    if min(width, height) < shortest_side:
        raise PoorQuality(
            f"The picture is {width}×{height}, too small to tell subjects apart. "
            f"Send one with at least {shortest_side} pixels a side, and better several times that."
        )


def face_warnings(region: Region) -> tuple[str, ...]:
    """What would make a face crop a poor sample."""
    if (side := min(region.shape)) < SMALLEST_GOOD_FACE:
        return (f"The face is tiny: {side} pixels across. Use one of {SMALLEST_GOOD_FACE} or more.",)
    texture = _texture()
    if texture.appearance(texture.prepare(region)[np.newaxis])[0, -1] < LEAST_SHARPNESS:
        return ("The face is blurred, and will seldom be named from this sample. Use a sharper picture.",)
    return ()


@cache
def _texture() -> CropTexture:
    return CropTexture(Framing((WIDTH, HEIGHT)))
