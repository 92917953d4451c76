"""Binary codes: finding the nearest of very many samples without reading them.

Two unit vectors at an angle θ lie on different sides of a random hyperplane with the chance θ / π (Charikar 2002).
So once one good sample is known, the count of differing bits rules out, all but surely, nearly every other.
"""

import math

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks

FEWEST_CODED = 20_000  # samples; a scan of fewer takes under a millisecond
BITS = 1024
WORDS = BITS // 64
SURE = 3.9  # standard deviations: a nearer sample is overlooked less than once in 10,000 probes
SAMPLED = 61  # every so-many-th row stands in for all, to find a cut
# The words to compare next, and the largest share of the samples that is then quicker to read than to go on. A good
# match needs only the first stage and a stranger all four. After the last comes a scan of everything.
STAGES = ((slice(0, 2), 0.005), (slice(2, 4), 0.015), (slice(4, 8), 0.03), (slice(8, 16), 0.2))
ROWS_AT_ONCE = 2**15


def hyperplanes(dims: int) -> Floats:
    """(dims, BITS) seeded random normals. Making them orthogonal, as far as `dims` allows, only narrows the counts."""
    rng = np.random.default_rng(0)
    groups = [np.linalg.qr(rng.standard_normal((dims, min(dims, BITS))))[0] for _ in range(math.ceil(BITS / dims))]
    return np.hstack(groups)[:, :BITS].astype(np.float32)


def binary_code(x: Floats, planes: Floats) -> Inputs:
    """uint64 (n, WORDS): the side of each plane that each row of x lies on."""
    words = np.empty((len(x), WORDS), np.uint64)
    for part in chunks(len(x), ROWS_AT_ONCE // WORDS):
        words[part] = np.packbits(x[part] @ planes > 0, axis=1).view(np.uint64)
    return words


def near_rows(samples: Floats, codes: list[Inputs], probe: Floats, planes: Floats, wanted: int) -> Ints:
    """At least `wanted` rows of unit `samples` that are near the probe, and the nearest among them.

    `codes` are the samples' words, one array to a word.
    """
    words, differing = binary_code(probe[None], planes)[0], np.zeros(len(samples), np.uint16)
    for stage, most_read in STAGES:
        _add_differing_bits(differing, codes[stage], words[stage])
        rows, cut = _fewest(differing, wanted)
        cosines = _cosines(samples, rows, probe)
        bound = _most_differing(float(cosines.max()), 64 * stage.stop)
        if bound <= cut:
            break
        if np.count_nonzero(doubtful := differing <= bound) <= most_read * len(samples):
            rows = np.flatnonzero(doubtful)
            cosines = _cosines(samples, rows, probe)
            break
    else:
        cosines = samples @ probe
        rows = _fewest(-cosines, wanted)[0]
        cosines = cosines[rows]
    return rows[np.argpartition(cosines, -wanted)[-wanted:]] if len(rows) > wanted else rows


def _add_differing_bits(total: Inputs, codes: list[Inputs], words: Inputs) -> None:
    """In pieces that stay in the cache, and two words at a time, whose count still fits a byte."""
    scratch = np.empty((2, ROWS_AT_ONCE), np.uint64)
    for part in chunks(len(total), ROWS_AT_ONCE):
        pair = scratch[:, : part.stop - part.start]
        for first in range(0, len(words), 2):
            np.bitwise_xor(codes[first][part], words[first], out=pair[0])
            np.bitwise_xor(codes[first + 1][part], words[first + 1], out=pair[1])
            counts = np.bitwise_count(pair)
            total[part] += counts[0] + counts[1]


def _fewest(values: Inputs, wanted: int) -> tuple[Ints, float]:
    """The places of all values up to a cut that admits at least `wanted`, and the cut. A sample finds it."""
    sampled = np.sort(values[::SAMPLED], kind="stable")
    place = 2 * wanted // SAMPLED + 1
    while place < len(sampled):
        if len(rows := np.flatnonzero(values <= sampled[place])) >= wanted:
            return rows, float(sampled[place])
        place *= 2
    return np.arange(len(values)), math.inf


def _most_differing(cosine: float, bits: int) -> int:
    """The most bits in which a sample that is at least so near can plausibly differ."""
    chance = math.acos(min(max(cosine, -1), 1)) / math.pi
    return int(bits * chance + SURE * math.sqrt(bits * chance * (1 - chance))) + 1


def _cosines(samples: Floats, rows: Ints, probe: Floats) -> Floats:
    return np.concatenate([samples.take(rows[part], axis=0) @ probe for part in chunks(len(rows), 256)])
