"""Finding the input that an encoder takes, from how it treats drawn faces. Its file does not say."""

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats
from nearspan.faces.networks.bank import sharp_regions
from nearspan.faces.networks.encoder import BGR, RANGES, SIDE, Encoder, Scaling, encoder_input
from nearspan.faces.registration import NOMINAL_LANDMARKS

SUBJECTS = 4
# Of one face's cosine over different faces'. A MobileFaceNet's is 0.3, and under 0.01 where its input is far off.
LEAST_LEAD = 0.02
NEAR_BEST = 0.15  # An encoder for −1 to 1 does nearly as well with 0 to 1, so of two such the more usual is taken.
LEAST_BLUE_LEAD = 0.1  # A MobileFaceNet follows red by 0.4.


def scaling_of(encoder: Encoder) -> Scaling:
    """The form in which the encoder knows a face again in other light. Raises BadNetworks if there is none."""
    faces = [encoder_input(region, NOMINAL_LANDMARKS) for region in sharp_regions(SUBJECTS)]
    again = [(face[:, ::-1] * np.linspace(0.35, 0.8, SIDE)).astype(np.uint8) for face in faces]
    steadiness: dict[Scaling, float] = {}
    for scaling in RANGES:
        cosines = _encoded(encoder, faces, scaling) @ _encoded(encoder, again, scaling).T
        own, others = np.diag(cosines).mean(), cosines[~np.eye(SUBJECTS, dtype=bool)].mean()
        if own - others >= LEAST_LEAD:
            steadiness[scaling] = float((own - others) / (1 - others))
    if not steadiness:
        raise encoder.file.refusal(f"does not tell faces apart with an input of {' or '.join(RANGES)}")
    best = next(scaling for scaling, steady in steadiness.items() if steady >= max(steadiness.values()) - NEAR_BEST)
    return best + BGR if _last_channels_lead(encoder, faces[0], faces[1], best) > LEAST_BLUE_LEAD else best


def _last_channels_lead(encoder: Encoder, one: NDArray[np.uint8], other: NDArray[np.uint8], scaling: Scaling) -> float:
    """Skin is brightest in red, so an encoder that is shown one face in red and another in blue sees the first."""
    blend = np.dstack([other, one // 2 + other // 2, one])
    first, second, last_is_one, first_is_one = _encoded(encoder, [one, other, blend, blend[..., ::-1]], scaling)
    return float((last_is_one - first_is_one) @ (first - second) / max(np.sum((first - second) ** 2), 1e-9))


def _encoded(encoder: Encoder, faces: list[NDArray[np.uint8]], scaling: Scaling) -> Floats:
    return np.array([encoder.encode(face, scaling) for face in faces])
