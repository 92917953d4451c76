"""Grouping faces by person as they come, with no names to go by."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, unit
from nearspan.core.recipe import ImpostorCosines
from nearspan.faces import Analysis, Networks
from nearspan.faces.flaws import flaws_of
from nearspan.scoring.estimate import estimate
from nearspan.scoring.impostors import ImpostorModel, Similarities, threshold

# The chance that a newcomer is put in any other person's group, however many groups there are.
MIXING_RATE = 0.001
# A mixed group stays mixed, so the first few newcomers must not each use up that whole chance.
FEWEST_GROUPS = 15
PAIR_RATE = 0.01
CAMERA_DOUBT = 3  # groups. The mean of so many is as much their own faces as their camera.
HIGHEST_COSINE = 0.9999


class MeanFace(NamedTuple):
    """What stands for a set of faces: their mean embedding, at length one, and their mean flaws."""

    embedding: Floats
    flaws: Floats

    @classmethod
    def of(cls, faces: Sequence[Analysis], networks: Networks) -> Self:
        embeddings = np.array([face.embedding for face in faces])
        flaws = [face.flaws or flaws_of(values, networks) for face, values in zip(faces, embeddings, strict=True)]
        return cls(unit(embeddings.sum(0)), np.array(flaws).sum(0) / len(faces))


class Groups:
    """Sets of faces that each show one person. The bar is set as for at least `fewest` groups."""

    def __init__(self, networks: Networks, fewest: int = FEWEST_GROUPS) -> None:
        self._networks, self._fewest = networks, fewest
        self._means: dict[int, MeanFace] = {}

    def set(self, group: int, faces: Sequence[Analysis]) -> None:
        """Give a group its members. With none, it is gone."""
        if faces:
            self._means[group] = MeanFace.of(faces, self._networks)
        else:
            self._means.pop(group, None)

    def nearest(self, face: Analysis) -> int | None:
        """The group that shows the same person, if any does."""
        return self._match(MeanFace.of([face], self._networks), list(self._means))

    def twin(self, group: int) -> int | None:
        """Another group that has turned out to be the same person."""
        others = [other for other in self._means if other != group]
        return self._match(self._means[group], others) if group in self._means else None

    def likeness(self, faces: Sequence[Analysis]) -> dict[int, float]:
        """Each group's score as the person who has these faces.

        What a group has in common with other people's is their camera, so that is taken out first. It stands in for
        the allowance for flaws.
        """
        if not (faces and self._means):
            return {}
        person, groups = MeanFace.of(faces, self._networks), list(self._means.values())
        embeddings, flaws = map(np.array, zip(*groups, strict=True))
        are_others = (_scores(person, groups, self._networks) < threshold(PAIR_RATE))[:, None]
        others = are_others.sum() - are_others
        camera = ((embeddings * are_others).sum(0) - embeddings * are_others) / (others + CAMERA_DOUBT)
        rest = list(map(MeanFace, unit(embeddings - camera), flaws * CAMERA_DOUBT / (others + CAMERA_DOUBT)))
        return dict(zip(self._means, _scores(person, rest, self._networks).tolist(), strict=True))

    def _match(self, face: MeanFace, groups: list[int]) -> int | None:
        if not groups:
            return None
        found = _scores(face, [self._means[group] for group in groups], self._networks)
        bar = threshold(MIXING_RATE, max(len(groups), self._fewest))
        return groups[int(found.argmax())] if found.max() >= bar else None


def pair_margin(one: Analysis, other: Analysis, networks: Networks) -> float:
    """From zero up, two faces that stand alone show one person."""
    first, second = (MeanFace.of([face], networks) for face in (one, other))
    return _scores(first, [second], networks).item() - threshold(PAIR_RATE)


def _scores(face: MeanFace, others: Sequence[MeanFace], networks: Networks) -> Floats:
    """As for a probe in a gallery: the others also show how alike this camera makes different people."""
    embeddings, flaws = map(np.array, zip(*others, strict=True))
    similarities = np.arctanh((embeddings @ face.embedding).clip(-HIGHEST_COSINE, HIGHEST_COSINE))[np.newaxis]
    shared = (flaws @ face.flaws)[np.newaxis]
    impostors = _impostors(networks)
    # One person may have several groups so far. As a cohort, those would keep each other apart for ever.
    is_own = impostors.pair_scores(similarities, shared) >= threshold(PAIR_RATE)
    cohort = np.where(is_own & (similarities < similarities.max()), np.nan, similarities)
    return impostors.scores(Similarities(cohort, similarities, shared, shared))[0]


@lru_cache(maxsize=4)
def _impostors(networks: Networks) -> ImpostorModel:
    """Flaws count in full: one person in two groups is easily mended, and two people in one are not."""
    return estimate(ImpostorCosines(*networks.strangers).counted(fitted.ENCODER._replace(allowance=0)))[0]
