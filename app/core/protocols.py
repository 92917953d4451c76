"""Which samples an evaluation enrols, and what it does to the probes."""

import numpy as np

from app.core.arrays import Inputs, Ints, Mask, chunks, places

NOISE_BATCH = 256


def random_splits(labels: Ints, per_subject: int, repeats: int, seed: int = 0) -> Mask:
    """(repeats, samples): true for the `per_subject` samples of each subject that are enrolled. The rest are probes.

    Asking for more repeats keeps the earlier ones.
    """
    rng, enrolled = np.random.default_rng(seed), np.empty((repeats, len(labels)), bool)
    for split in enrolled:
        order = rng.permutation(len(labels))
        split[order] = places(labels[order]) < per_subject
    return enrolled


def salt_and_pepper(pictures: Inputs, density: float, seed: int = 0) -> Inputs:
    """A copy of uint8 pictures in which each pixel has the chance `density` of turning black or white, evenly."""
    # A stream apart from the splits', which the same seed drives.
    rng, noisy = np.random.default_rng([seed, 1]), pictures.copy()
    for part in chunks(len(noisy), NOISE_BATCH):
        draws = rng.random(noisy[part].shape, np.float32)
        noisy[part][draws < density] = 0
        noisy[part][draws < density / 2] = 255
    return noisy
