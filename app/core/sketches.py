"""Sign sketches: finding the nearest of very many samples without reading them.

Two unit vectors at an angle θ lie on different sides of a random hyperplane with the chance θ / π (Charikar 2002).
So once one good sample is known, the count of differing bits rules out, all but surely, nearly every other.
"""

import math

import numpy as np

from app.core.arrays import Floats, Inputs, Ints, chunks

FEWEST_SKETCHED = 20_000  # samples; a scan of fewer takes under a millisecond
BITS = 256
WORDS = BITS // 64
SURE = 3.9  # standard deviations: a nearer sample is overlooked less than once in 10,000 probes
SEEDS = 64  # about so many samples with the fewest differing bits are always read
SAMPLED = 61  # every so-many-th row stands in for all, to find that cut
MOST_READ = 0.15  # beyond this share of the samples, one scan is quicker than picking them out
ROWS_AT_ONCE = 2**15


def hyperplanes(dims: int) -> Floats:
    """(dims, BITS) seeded random normals. Making them orthogonal, as far as `dims` allows, only narrows the counts."""
    rng = np.random.default_rng(0)
    groups = [np.linalg.qr(rng.standard_normal((dims, min(dims, BITS))))[0] for _ in range(math.ceil(BITS / dims))]
    return np.hstack(groups)[:, :BITS].astype(np.float32)


def sketch(x: Floats, planes: Floats) -> Inputs:
    """uint64 (n, WORDS): the side of each plane that each row of x lies on."""
    words = np.empty((len(x), WORDS), np.uint64)
    for part in chunks(len(x), ROWS_AT_ONCE):
        words[part] = np.packbits(x[part] @ planes > 0, axis=1).view(np.uint64)
    return words


def near_rows(samples: Floats, sketches: list[Inputs], probe: Floats, planes: Floats, wanted: int) -> Ints:
    """At least `wanted` rows of unit `samples` that are near the probe, and the nearest among them.

    `sketches` are the samples' words, one array to a word.
    """
    differing = _differing_bits(sketches, sketch(probe[None], planes)[0])
    place = min(max(wanted, SEEDS) // SAMPLED, len(differing) // SAMPLED - 1)
    cut = int(np.partition(differing[::SAMPLED], place)[place])
    while len(rows := np.flatnonzero(differing <= cut)) < min(wanted, len(samples)):
        cut += 2
    cosines = _cosines(samples, rows, probe)
    chance = math.acos(min(max(float(cosines.max()), -1), 1)) / math.pi
    bound = int(BITS * chance + SURE * math.sqrt(BITS * chance * (1 - chance))) + 1
    if bound > cut:
        doubtful = differing <= bound
        if np.count_nonzero(doubtful) > MOST_READ * len(samples):
            rows, cosines = np.arange(len(samples)), samples @ probe
        else:
            rows = np.flatnonzero(doubtful)
            cosines = _cosines(samples, rows, probe)
    return rows[np.argpartition(cosines, -wanted)[-wanted:]] if len(rows) > wanted else rows


def _differing_bits(sketches: list[Inputs], words: Inputs) -> Ints:
    """In pieces that stay in the cache. Counts wrap at 256, which only makes an exact opposite a candidate."""
    total = np.zeros(len(sketches[0]), np.uint8)
    scratch = np.empty(ROWS_AT_ONCE, np.uint64)
    for part in chunks(len(total), ROWS_AT_ONCE):
        for column, word in zip(sketches, words, strict=True):
            total[part] += np.bitwise_count(np.bitwise_xor(column[part], word, out=scratch[: part.stop - part.start]))
    return total


def _cosines(samples: Floats, rows: Ints, probe: Floats) -> Floats:
    return np.concatenate([samples.take(rows[part], axis=0) @ probe for part in chunks(len(rows), 256)])
