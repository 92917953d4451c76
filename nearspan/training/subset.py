"""The bounded, balanced part of a gallery that training learns from and measures on."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, Mask, chunks, equal_runs, places, starts_of, unit
from nearspan.core.recipe import FEWEST_DIRECTIONS
from nearspan.features import Feature
from nearspan.recipes.pipeline import Looks

MOST_SUBJECTS = 500
MOST_SAMPLES = 2500
BALANCE = 2  # no subject teaches with more than so many times the median subject's samples
# Two samples are near-copies when their squared distance is under this share of the usual one to the nearest rival.
NEAR_COPY_OF_PICTURE = 0.04
NEAR_COPY_OF_VECTOR = 0.002
RIVALS_MEASURED = 64
VALUES_AT_ONCE = 2048
LEAST_ENERGY = 1e-10  # lets exact copies be factorised
FEWEST_VALUES = 4  # shorter vectors often point the same way by chance


def bounded_subset(labels: Ints, ids: Ints) -> Ints:
    """The places of a seeded choice of samples, in the order of label and id. The largest subjects give way first."""
    rng, order = np.random.default_rng(0), np.lexsort((ids, labels))
    subjects, counts = np.unique(labels, return_counts=True)
    if len(subjects) > MOST_SUBJECTS:
        # Subjects with several samples come first: only they show what varies within one.
        ranked = np.argsort(rng.random(len(subjects)) + (counts < 2))[:MOST_SUBJECTS]
        order = order[np.isin(labels[order], subjects[ranked])]
    if len(order) > MOST_SAMPLES:
        shuffled = rng.permutation(len(order))
        order = order[np.sort(shuffled[np.argsort(places(labels[order][shuffled]), kind="stable")[:MOST_SAMPLES]])]
    return order


@dataclass(frozen=True)
class TrainingSubset:
    """Samples in the order of their labels, with their features (n, copies, blocks, length)."""

    features: Floats
    looks: Looks
    labels: Ints
    originals: Ints  # for each sample, the place of the first of its near-copies: its own, if it has none

    @classmethod
    def of(cls, feature: Feature, inputs: Inputs, labels: Ints) -> Self:
        """Describe samples, and find the near-copies among each subject's."""
        features, looks = feature.all_samples(inputs), Looks.of(feature, inputs)
        if features.shape[-1] < FEWEST_VALUES:
            return cls(features, looks, labels, np.arange(len(labels)))
        x = unit(unit(features[:, 0]).reshape(len(features), -1))
        least = 1 - (NEAR_COPY_OF_PICTURE if feature.is_framed else NEAR_COPY_OF_VECTOR) * _rival_gap(x, labels)
        counts, originals = np.unique(labels, return_counts=True)[1], np.arange(len(labels))
        for rows in equal_runs(starts_of(counts), counts, 256):
            samples = x[rows]
            alike = (samples @ samples.mT >= min(least, 1 - 1e-6)) | np.eye(rows.shape[1], dtype=bool)
            originals[rows] = np.take_along_axis(rows, alike.argmax(2), 1)
        while not np.array_equal(originals, originals[originals]):
            originals = originals[originals]
        return cls(features, looks, labels, originals)

    def described(self, feature: Feature, inputs: Inputs) -> Self:
        """The same samples in another representation."""
        return replace(self, features=feature.all_samples(inputs), looks=Looks.of(feature, inputs))

    def within_span(self) -> Self:
        """Long single features in coordinates of their own span: as many values as samples, and the same angles."""
        n, copies, blocks, length = self.features.shape
        if copies * blocks > 1 or length < 2 * n:
            return self
        x, gram = unit(self.features[:, 0, 0]), LEAST_ENERGY * np.eye(n)
        for part in chunks(length, VALUES_AT_ONCE):
            exact = x[:, part].astype(np.float64)
            gram += exact @ exact.T
        return replace(self, features=np.linalg.cholesky(gram).astype(np.float32)[:, None, None])

    @property
    def distinct(self) -> Mask:
        return self.originals == np.arange(len(self.labels))

    @property
    def constant_similarity(self) -> float:
        """Of a sample to a constant. Strangers' raw values share at least as much."""
        x = unit(self.features[:, 0])
        return math.atanh(min(float(np.median(np.abs(x.sum(2)))) / math.sqrt(x.shape[2]), 0.9999))

    @property
    def has_bursts(self) -> bool:
        return not self.distinct.all()

    @property
    def distinct_counts(self) -> Ints:
        return np.unique(self.labels[self.distinct], return_counts=True)[1]

    @property
    def subjects(self) -> int:
        return len(np.unique(self.labels))

    def balanced(self, among: Mask) -> Mask:
        """Those of `among` that remain when no subject has many more samples than the others."""
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(among))
        usual = math.ceil(np.median(np.unique(self.labels[chosen], return_counts=True)[1]))
        kept = np.zeros(len(among), bool)
        kept[chosen[places(self.labels[chosen]) < max(BALANCE * usual, FEWEST_DIRECTIONS)]] = True
        return kept


def _rival_gap(x: Floats, labels: Ints) -> float:
    """One minus the cosine between a sample and the nearest one of another subject, as a median."""
    if labels[0] == labels[-1]:
        # With no rival to measure, strangers are taken to share the samples' constant part and much of the rest.
        return float(1 - np.median(x.sum(1) ** 2) / x.shape[1]) / 4
    measured = np.arange(0, len(x), math.ceil(len(x) / RIVALS_MEASURED))
    return float(1 - np.median(np.where(labels[measured, None] != labels, x[measured] @ x.T, -1).max(1)))
