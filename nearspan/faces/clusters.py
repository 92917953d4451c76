"""Grouping faces by person as they come, with no names to go by."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from nearspan.faces.networks.figures import Figures

# The chance that a newcomer is put in any other person's group, however many groups there are.
MIXING_RATE = 0.01
Embeddings = NDArray[np.float32]


def linking_cosine(figures: Figures, groups: int, impostor_mean: float | None = None) -> float:
    """The mean cosine at which two sets of faces are taken for one person.

    It is the rarest impostor cosine that was measured, and goes on along a normal tail where there are so many groups
    that one would reach it by chance. Faces that share a camera and its light are all more alike: where their own
    `impostor_mean` is higher than the figures', every distance from 1 shrinks in proportion.
    """
    measured = min(figures.cosines)
    rate, quantile = min(measured, MIXING_RATE / max(groups, 1)), NormalDist().inv_cdf
    mean = figures.impostor_mean
    cosine = mean + (figures.cosines[measured] - mean) * quantile(rate) / quantile(measured)
    return 1 - (1 - cosine) * (1 - max(mean, impostor_mean or mean)) / (1 - mean)


def least_impostor_mean(figures: Figures, embeddings: Embeddings) -> float | None:
    """The mean cosine between these faces of different people, less two standard errors. None for fewer than two."""
    count = len(embeddings)
    if count < 2:
        return None
    total, pairs = embeddings.sum(axis=0), count * (count - 1) / 2
    mean = (float(total @ total) - count) / (2 * pairs)
    return mean - 2 * figures.impostor_deviation / pairs**0.5


@dataclass
class Groups:
    """Average linkage: the mean cosine between two sets of unit embeddings is the dot product of their means."""

    _means: dict[int, Embeddings] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._means)

    def set(self, group: int, embeddings: list[Embeddings]) -> None:
        """Give a group its members. With none, it is gone."""
        if embeddings:
            self._means[group] = sum(embeddings[1:], embeddings[0]) / np.float32(len(embeddings))
        else:
            self._means.pop(group, None)

    def nearest(self, embedding: Embeddings, least: float, but: int | None = None) -> int | None:
        """The group that is most like an embedding, or a mean of some, if their cosine reaches `least`."""
        others = [group for group in self._means if group != but]
        if not others:
            return None
        cosines = np.array([self._means[group] for group in others]) @ embedding
        return others[int(cosines.argmax())] if cosines.max() >= least else None

    def twin(self, group: int, least: float) -> int | None:
        """Another group that has turned out to be the same person."""
        return self.nearest(self._means[group], least, but=group) if group in self._means else None
