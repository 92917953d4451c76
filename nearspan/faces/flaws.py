"""The quality of a face, as what it would have in common with any other poor face.

A face's flaws are two values, both zero for a good picture. The dot product of two faces' flaws is what those add to
the similarity (atanh of the cosine) that one pair of strangers in a hundred reaches.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nearspan.core import fitted
from nearspan.core.arrays import Floats
from nearspan.faces.networks.face_networks import Networks

Flaws = NDArray[np.float32]
DEGRADATION, COVER = range(2)
NEAREST = 3  # of the bank's faces

# Parts of the encoder's input.
EYES = np.s_[45:59, np.r_[28:48, 64:84]]
NOSE_AND_MOUTH = np.s_[72:100:2, 36:76:2]
BLACK_LEVEL = 20  # Below it, ratios of levels are noise.


def flaws_of(embeddings: Floats, networks: Networks, face: NDArray[np.uint8] | None = None) -> Flaws:
    """(..., 2), of embeddings for matching. A cover shows only in `face`, the encoder's input."""
    degraded = degradation(nearness(embeddings, networks.bank), *networks.strangers)
    flaws = np.empty((*degraded.shape, 2), np.float32)
    flaws[..., DEGRADATION], flaws[..., COVER] = degraded, 0 if face is None else cover(contrast(face))
    return flaws


def is_poor(embedding: Floats, networks: Networks) -> bool:
    """Whether it holds little of the person. A sharp drawing also lies near the bank, but is a good picture."""
    near = nearness(embedding, networks.bank)
    is_degraded = degradation(near, *networks.strangers) >= fitted.POOR_FROM
    return bool(is_degraded and near > nearness(embedding, networks.drawings))


def nearness(embeddings: Floats, bank: Floats) -> Floats:
    """The mean cosine of each embedding with the few spoiled faces that are most like it."""
    return np.sort(embeddings @ bank.T)[..., -NEAREST:].sum(-1) / NEAREST


def degradation(near: Floats, mean: float, deviation: float) -> Floats:
    """How far a face lies towards the bank, beyond where good faces do with an encoder whose strangers score so."""
    onset = mean + fitted.DEGRADED_FROM * deviation
    return fitted.DEGRADATION_GAIN * np.maximum(near - onset, 0) / (1 - onset)


def contrast(face: NDArray[np.uint8]) -> float:
    """How unlike the skin round the eyes is that of the nose and mouth, in the logarithm of the median colour.

    A drawn mask does not move an embedding as a mask on a real face does, so the bank cannot show a cover.
    """
    eyes, mouth = (_median_colour(face[part]) for part in (EYES, NOSE_AND_MOUTH))
    ratios = [math.log((low + BLACK_LEVEL) / (high + BLACK_LEVEL)) for low, high in zip(mouth, eyes, strict=True)]
    mean = sum(ratios) / len(ratios)
    # Shade changes the brightness of bare skin too, but hardly its hue.
    return math.hypot(mean, *(2 * (ratio - mean) for ratio in ratios))


def _median_colour(pixels: NDArray[np.uint8]) -> list[float]:
    """In a quarter of the time that `np.median` takes."""
    levels = np.sort(pixels.reshape(count := math.prod(pixels.shape[:2]), -1).T, kind="stable")
    return [(low + high) / 2 for low, high in levels[:, [(count - 1) // 2, count // 2]].tolist()]


def cover(contrasts: Floats | float) -> Floats:
    """It is whole from a quarter above the contrast at which it starts."""
    return fitted.COVER_GAIN * np.clip(4 * (np.asarray(contrasts) / fitted.COVERED_FROM - 1), 0, 1)
