"""Which of very many subjects may own a sample near a probe, found without reading the samples.

Subjects are searched before samples. Each is stood for by their samples' centroid, and a sample that lies far from its
centroid stands for itself. All the centroids' binary codes are scanned, and the caller reads the most promising
subjects exactly and says how near a sample would have to be to change the answer. Every subject whose code, and then
whose centroid, leaves that possible is read too.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import SHORTEST, Floats, Ints, chunks, equal_runs, lengths, unit
from nearspan.index.sign_codes import SignCodes, encode, hyperplanes

# A good match among a million subjects is settled by the short codes. A stranger needs the long ones.
SHORT_BITS, LONG_BITS = 160, 512
# In standard deviations. A sample that only just changes the answer is overlooked less than once in a hundred times,
# and one that does so clearly, never in practice.
SURE = 2.6
SHORT_WIDTH, SHORT_SHARE = 128, 3e-4  # how many of the best short codes are looked at: the more of these two
MOST_SIFTED_SHARE = 0.4  # Beyond this, picking subjects out is slower than reading them all.
LEADING_SHARE = 8  # The first subjects to be read come from the best eighth of those.
LEVELS, ROUNDING = 127, 0.002  # Centroids are kept in bytes, which moves a cosine by at most so much, as a rule.
LOOSEST = 0.7  # the least cosine at which a centroid may stand for a sample
LOOSE_SHARE = 0.01  # of the samples, which get codes of their own so that the bound on the others is tight
MEASURED_SUBJECTS = 2000
CENTROIDS_AT_ONCE = 512  # As floats, so many stay in the cache.
GONE = -1
NOBODY = np.empty(0, np.int64)


class Subjects(NamedTuple):
    """Subject `labels[i]` owns `counts[i]` of the unit `samples` (rows, dims), from row `starts[i]`."""

    samples: Floats
    labels: Ints
    starts: Ints
    counts: Ints

    def stacks(self) -> Iterator[tuple[Ints, Floats]]:
        """The labels and samples (subjects, count, dims) of a few equally large subjects at a time."""
        order = np.argsort(self.starts)
        starts, labels = self.starts[order], self.labels[order]
        for rows in equal_runs(starts, self.counts[order], 1024):
            yield labels[np.searchsorted(starts, rows[:, 0])], self.samples[rows]


class Shortlister:
    """Many threads may search at once; `replace` is called alone."""

    def __init__(self, subjects: Subjects) -> None:
        dims, step = subjects.samples.shape[1], math.ceil(len(subjects.labels) / MEASURED_SUBJECTS)
        some = Subjects(subjects.samples, *(column[::step] for column in subjects[1:]))
        # Seen from their mean, samples that all point much the same way are spread out.
        self._origin = subjects.samples[some.starts].mean(0)
        self._tightness, self._slack = _spread_about_centroids([unit(x - self._origin) for _, x in some.stacks()])
        self._radii = (math.inf, 0.0)  # the least and the greatest distance of a sample from the origin
        self._planes = hyperplanes(dims, LONG_BITS)
        self._short, self._long = SignCodes(dims, SHORT_BITS), SignCodes(dims, LONG_BITS)
        self._owners: Ints = np.empty(0, np.int64)
        self._scales: Floats = np.empty(0, np.float32)
        self._centroids = np.zeros((2 * len(subjects.labels), dims), np.int8)  # Rows take no memory until written.
        self._add(subjects)

    @property
    def nbytes(self) -> int:
        parts = (self._short, self._long, self._owners, self._scales, self._centroids[: len(self._owners)])
        return sum(part.nbytes for part in parts)

    @property
    def is_worn(self) -> bool:
        """Whether most codes are of subjects that have been replaced, so that a new one would be quicker."""
        return 2 * int(np.count_nonzero(self._owners == GONE)) > len(self._owners)

    def replace(self, gone: Ints, added: Subjects) -> None:
        """Wipe the codes of the subjects with the labels `gone`, and add others."""
        if len(gone):
            numbers = np.flatnonzero(np.isin(self._owners, gone))
            self._owners[numbers], self._scales[numbers], self._centroids[numbers] = GONE, 0, 0
            self._short.wipe(numbers)
            self._long.wipe(numbers)
        if len(added.labels):
            self._add(added)

    def search(self, probe: Floats, fewest: int, read: Callable[[Ints], float]) -> bool:
        """Have at least `fewest` subjects read, and all that matter. False if they are so many that a scan is better.

        `read` is given labels: none at first, and some more than once. It answers with the distance from the unit
        probe within which a further sample would matter.
        """
        offset = probe - self._origin
        radius = float(lengths(offset)[0])
        direction = offset / radius
        sides, most = direction @ self._planes, math.ceil(MOST_SIFTED_SHARE * len(self._owners))
        cosine, variance = self._centroid_within(radius, read(NOBODY))

        def leaders(numbers: Ints, cosines: Floats) -> Ints:
            """The owners of the nearest of these centroids. Where one is a match, all others have to beat it."""
            nonlocal cosine, variance
            best = numbers if len(numbers) <= 2 * fewest else numbers[(-cosines).argpartition(2 * fewest)[: 2 * fewest]]
            owners = self._owners[best]
            if cosines.max(initial=-1) > cosine:
                cosine, variance = self._centroid_within(radius, read(owners))
            return owners

        def cut(codes: SignCodes) -> float:
            return _lowest(cosine, variance + codes.variance(max(cosine, 0)))

        width = max(SHORT_WIDTH, int(SHORT_SHARE * len(self._owners)), 8 * fewest)
        numbers, estimates = self._short.nearest(sides, width)
        leading = self._live(numbers)[: max(width // LEADING_SHARE, 4 * fewest)]
        first = leaders(leading, self._cosines(leading, direction))
        while len(set(first.tolist())) < fewest:  # One subject may own many codes.
            if width >= most:
                return False
            width *= 2
            first = _distinct(self._owners[self._live(self._short.nearest(sides, width)[0])], 2 * fewest)
        if estimates[-1] < (least := cut(self._short)):
            numbers = self._live(numbers[estimates >= least])
            cosines = self._cosines(numbers, direction)
        elif (least := cut(self._long)) <= 0 or len(numbers := self._long.above(sides, least)) > most:
            return False
        else:
            cosines = self._cosines(numbers := self._live(numbers), direction)
            first = np.concatenate([first, leaders(numbers, cosines)])
        read(np.concatenate([first, self._owners[numbers[cosines >= _lowest(cosine, variance + ROUNDING**2)]]]))
        return True

    def _live(self, numbers: Ints) -> Ints:
        return numbers[self._owners[numbers] != GONE]

    def _cosines(self, numbers: Ints, direction: Floats) -> Floats:
        cosines = self._scales[numbers]
        for part in chunks(len(numbers), CENTROIDS_AT_ONCE):
            cosines[part] *= self._centroids.take(numbers[part], 0) @ direction
        return cosines

    def _centroid_within(self, radius: float, distance: float) -> tuple[float, float]:
        """The probe's cosine with the centroid of a sample that is so far from it: its mean and its variance."""
        # By the law of cosines, at the sample's distance from the origin that allows the widest angle.
        gap = radius**2 - distance**2
        other = min(max(math.sqrt(max(gap, 0)), self._radii[0]), self._radii[1])
        cosine = min((gap + other**2) / (2 * radius * other), 1)
        if cosine <= 0:
            return -math.inf, 0
        return cosine * self._tightness, (1 - cosine**2) * (1 - self._tightness**2) * self._slack**2

    def _add(self, subjects: Subjects) -> None:
        owners, scales, codes, used = [self._owners], [self._scales], [], len(self._owners)
        for labels, samples in subjects.stacks():
            samples -= self._origin
            radii = lengths(samples)
            self._radii = min(self._radii[0], float(radii.min())), max(self._radii[1], float(radii.max()))
            samples /= radii
            centroids, cosines = _centroids(samples)
            loose = cosines < self._tightness
            needed = ~loose.all(1)
            owners += [labels[needed], labels[loose.nonzero()[0]]]
            centroids = np.concatenate([centroids[needed], samples[loose]])
            codes.append(encode(centroids @ self._planes))
            scales.append(np.maximum(np.abs(centroids).max(1), SHORTEST) / LEVELS)
            self._make_room(used + len(centroids))
            self._centroids[used : used + len(centroids)] = np.rint(centroids / scales[-1][:, None])
            used += len(centroids)
        self._owners, self._scales, added = np.concatenate(owners), np.concatenate(scales), np.concatenate(codes)
        self._short.add(added)
        self._long.add(added)

    def _make_room(self, count: int) -> None:
        if count > len(old := self._centroids):
            self._centroids = np.zeros((2 * count, old.shape[1]), np.int8)
            self._centroids[: len(old)] = old


def _distinct(labels: Ints, most: int) -> Ints:
    return np.array(list(dict.fromkeys(labels.tolist()))[:most], np.int64)


def _lowest(mean: float, variance: float) -> float:
    return mean - SURE * math.sqrt(variance)


def _centroids(samples: Floats) -> tuple[Floats, Floats]:
    """The direction of each stack of unit samples (subjects, count, dims), and each sample's cosine with it."""
    centroids = unit(samples.sum(1))
    return centroids, np.vecdot(samples, centroids[:, None])


def _spread_about_centroids(stacks: list[Floats]) -> tuple[float, float]:
    """The least cosine at which a centroid stands for a sample, and how much that can mislead.

    The second is the standard deviation of the cosine between the way from a sample to its centroid and the way to
    somebody else's sample. It is 1 / √dims where all directions vary alike, and more where a few dominate.
    """
    parts = [_centroids(stack) for stack in stacks]
    cosines = np.concatenate([cosines.ravel() for _, cosines in parts])
    tightness = float(np.quantile(np.where(cosines < LOOSEST, 1, cosines), LOOSE_SHARE))
    samples, centroids = np.concatenate([stack[:, 0] for stack in stacks]), np.concatenate([c for c, _ in parts])
    own, others = (to - np.vecdot(to, samples)[:, None] * samples for to in (centroids, np.roll(samples, 1, 0)))
    moved = lengths(own)[:, 0] > 1e-3
    slack = float(np.vecdot(unit(own), unit(others))[moved].std()) if moved.any() else 0.0
    return tightness, max(slack, samples.shape[1] ** -0.5)
