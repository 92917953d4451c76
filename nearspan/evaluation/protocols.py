"""Which samples an evaluation enrols, and what it does to the probes."""

import numpy as np

from nearspan.core.arrays import Inputs, Ints, Mask, places


def random_splits(labels: Ints, per_subject: int, repeats: int, seed: int = 0) -> Mask:
    """(repeats, samples): true for the `per_subject` samples of each subject that are enrolled. The rest are probes.

    Asking for more repeats keeps the earlier ones.
    """
    rng, enrolled = np.random.default_rng(seed), np.empty((repeats, len(labels)), bool)
    for split in enrolled:
        order = rng.permutation(len(labels))
        split[order] = places(labels[order]) < per_subject
    return enrolled


def salt_and_pepper(picture: Inputs, density: float, seed: int = 0, number: int = 0) -> Inputs:
    """A copy of a uint8 picture, grey or colour, in which the share `density` of pixels is black or white, evenly.

    Each `number` gets other noise from the same seed.
    """
    # The middle word keeps this stream apart from that of the splits.
    draws, noisy = np.random.default_rng([seed, 1, number]).random(picture.shape[:2], np.float32), picture.copy()
    noisy[draws < density] = 0
    noisy[draws < density / 2] = 255
    return noisy
