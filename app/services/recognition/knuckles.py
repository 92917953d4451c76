"""A hand's knuckles, as `detect` and an explanation show them."""

from collections.abc import Sequence

import numpy as np

from nearspan.features.feature import Framing
from nearspan.features.hand_texture import HAND_PRESET, HandTexture
from nearspan.files.png import png_url
from nearspan.hands.frames import Pixels
from nearspan.hands.knuckles import KNUCKLES, cuts_of
from nearspan.samples.regions import Region, is_blank
from nearspan.schemas.faces import Knuckle


def knuckles_of(region: Pixels, samples: Sequence[Region] = ()) -> list[Knuckle]:
    """Those that were in view. With one subject's samples, each says how like theirs it is."""
    cosines: list[float | None] = [None] * len(KNUCKLES)
    if samples:
        texture = HandTexture(Framing(HAND_PRESET.size))
        probe, *own = map(texture.prepare, (Region(region), *samples))
        cosines = texture.cosines(probe, np.stack(own)).astype(float).round(3).tolist()
    return [
        Knuckle(finger, joint, png_url(cut), cosine)
        for (finger, joint), cut, cosine in zip(KNUCKLES, cuts_of(region), cosines, strict=True)
        if not is_blank(cut)
    ]
