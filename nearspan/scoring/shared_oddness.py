"""What a probe and a subject share that is not the person must not count.

Where both are odd in the same blocks, as under sunglasses or before one wall, they are also compared without those
blocks. A member's match hardly changes, since the rest of the face bears it out. A stranger's rested on them and falls.
"""

from collections.abc import Callable

import numpy as np

from nearspan.arrays import Floats

# These were chosen with the constants of `features.appearance`. A block of which both have a twentieth odd counts half.
DISTRUST = 15.0
# A match may fall by so many spreads without its odd blocks, as by chance. Each further one costs it three: a
# stranger's remaining blocks are few, and would pass too often if they were only taken at their word.
FREE_FALL, PENALTY = 1.2, 3.0
# Spreads that blur adds to any two faces, for each unit of softness that both have: 12 to 19 on the same sets.
BLUR_GAIN = 20.0
# Impostors' similarities spread by 0.08 to 0.1 of their mean, on every set, whitened or not.
SPREAD_OF_MEAN, LEAST_SPREAD = 0.09, 0.02
FEWEST_OTHERS = 4  # subjects that show how a probe's blocks fit an impostor; the feature's own figures fill up to it


def discounts(
    logs: Floats,
    weights: Floats,
    usual: Floats,
    probes: Floats,
    subjects: Floats,
    similarity: Callable[[Floats], Floats],
) -> Floats:
    """What to take off each similarity (n, subjects).

    `logs` are the log errors (blocks, n, subjects), `usual` an impostor's (blocks,), and `weights` the blocks'.
    `probes` and `subjects` are their oddness (any, blocks, cues). `similarity` is that of an error.
    """
    blocks, n, count = logs.shape
    filling = max(FEWEST_OTHERS - count + 1, 0)
    others = (logs.sum(2, keepdims=True) + filling * usual[:, None, None] - logs) / (count - 1 + filling)
    shared = probes[..., :-1].swapaxes(0, 1) @ subjects[..., :-1].transpose(1, 2, 0)
    trust = weights[:, None, None] * np.exp(-DISTRUST * shared)
    impostor = (weights @ others.reshape(blocks, -1)).reshape(n, count)
    whole = (weights @ logs.reshape(blocks, -1)).reshape(n, count)
    rest = impostor + (trust * (logs - others)).sum(0) / trust.sum(0)
    with_all, without_odd, of_impostor = similarity(np.exp(np.stack([whole, rest, impostor])))
    spread = np.maximum(SPREAD_OF_MEAN * of_impostor, LEAST_SPREAD)
    blur = np.minimum(probes[:, :1, -1], subjects[:, 0, -1])
    return PENALTY * np.maximum(with_all - without_odd - FREE_FALL * spread, 0) + BLUR_GAIN * blur * spread
