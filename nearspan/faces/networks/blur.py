"""How little of a person an embedding holds.

An encoder sends every face that is too blurred or too small to one place, where they all match each other.
A few drawn smudges show where that is, for any encoder and with no data.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats, unit
from nearspan.faces.networks.encoder import SIDE, TEMPLATE
from nearspan.faces.networks.face_networks import Networks

# The blur in pixels, then the grey levels of the background, the skin and the features.
SMUDGES = ((5, 40, 180, 70), (7, 140, 150, 90), (8, 80, 200, 60), (6, 110, 140, 60))
# Sharp faces lie at −0.1 to 0.15 from the smudges, give or take 0.13. Two faces that are blurred by a twentieth of
# their width lie at 0.5 to 0.7, and are then as alike as two photos of one person.
SHARP = 0.15


def blur_of(embedding: Floats, networks: Networks) -> float:
    """From 0 to 1. The product of two faces' is about what blur alone adds to their cosine."""
    cosine = max(float(embedding @ _smudge(networks)), 0.0)
    return float(np.sqrt(max(cosine**2 - SHARP**2, 0)))


@lru_cache(maxsize=4)
def _smudge(networks: Networks) -> Floats:
    encoder = networks.encoder
    embeddings = [networks.for_matching(encoder.encode(_drawn(*smudge), encoder.scaling)) for smudge in SMUDGES]
    return unit(np.mean(embeddings, axis=0))


def _drawn(blur: float, background: int, skin: int, features: int) -> NDArray[np.uint8]:
    import cv2

    face = np.full((SIDE, SIDE), background, np.uint8)
    eyes = [((round(x), round(y) - 3), (12, 7), features) for x, y in TEMPLATE[:2]]
    for centre, axes, level in (
        ((56, 58), (42, 58), skin),
        *eyes,
        ((56, 75), (9, 3), 110),
        ((56, 92), (15, 4), features),
    ):
        cv2.ellipse(face, centre, axes, 0, 0, 360, (level,), cv2.FILLED)
    return np.asarray(cv2.GaussianBlur(face, (0, 0), blur), np.uint8)
