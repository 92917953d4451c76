"""Two matchers of one gallery, answering as one. The second is asked only where the first is not sure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, chunks
from nearspan.features import PictureFeature
from nearspan.index.index import SCORES_AT_ONCE, Comparison, Index, Matches, Probes
from nearspan.index.pairs import paired
from nearspan.samples.regions import Region
from nearspan.scoring.fusion import fused
from nearspan.scoring.impostors import LOWEST_SCORE

SECOND = "second_"  # before the names of its arrays


class FusedProbes:
    """Probes for both matchers. Each is prepared for the second when that is first asked about it."""

    def __init__(self, first: Probes, for_second: Callable[[Ints], Probes]) -> None:
        self.first, self._for_second = first, for_second
        self._second: dict[int, Inputs] = {}

    def second(self, places: Ints) -> Probes:
        if new := [place for place in places.tolist() if place not in self._second]:
            self._second.update(zip(new, self._for_second(np.array(new)).projected, strict=True))
        return Probes(np.array([self._second[place] for place in places.tolist()]))


class FusedIndex:
    """It has `Index`'s methods. Inputs and projected samples are `paired`, and distances are the first matcher's."""

    def __init__(self, first: Index, second: Index, weight: float) -> None:
        self.first, self.second, self.weight = first, second, weight
        self.recipe = replace(first.recipe, fused_with=replace(second.recipe, weight=weight))

    @property
    def labels(self) -> Ints:
        return self.first.labels

    @property
    def subjects(self) -> int:
        return self.first.subjects

    @property
    def nbytes(self) -> int:
        return self.first.nbytes + self.second.nbytes

    @property
    def largest_id(self) -> int:
        return self.first.largest_id

    @property
    def pictured(self) -> PictureFeature | None:
        return self.first.pictured or self.second.pictured

    def warm(self) -> None:
        self.first.warm()

    def to_arrays(self) -> dict[str, Inputs]:
        second = {SECOND + name: array for name, array in self.second.to_arrays().items()}
        return {**self.first.to_arrays(), **second, "fusion_weight": np.array(self.weight)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Inputs]) -> Self:
        second = {name.removeprefix(SECOND): arrays[name] for name in arrays if name.startswith(SECOND)}
        return cls(Index.from_arrays(arrays), Index.from_arrays(second), float(arrays["fusion_weight"]))

    def probes(self, regions: Sequence[Region], analysed: Callable[[Region], Region]) -> FusedProbes:
        return FusedProbes(
            self.first.probes(regions, analysed), lambda rows: self.second.probes([regions[i] for i in rows], analysed)
        )

    def prepared(self, probes: FusedProbes | Inputs) -> FusedProbes:
        if isinstance(probes, FusedProbes):
            return probes
        return FusedProbes(self.first.prepared(probes["first"]), lambda at: self.second.prepared(probes["second"][at]))

    def samples_of(self, label: int) -> Ints:
        return self.first.samples_of(label)

    def project_samples(self, inputs: Inputs) -> Inputs:
        if not len(inputs):
            return inputs
        return paired(self.first.project_samples(inputs["first"]), self.second.project_samples(inputs["second"]))

    def update(self, removed_ids: Ints, ids: Ints, labels: Ints, projected: Inputs) -> None:
        for index, name in ((self.first, "first"), (self.second, "second")):
            index.update(removed_ids, ids, labels, projected[name] if len(ids) else projected)

    def search(self, probes: Any, top_k: int = 5, combine: bool = False, threshold: float = LOWEST_SCORE) -> Matches:
        probes, k = self.prepared(probes), min(top_k, self.subjects)
        groups = probes.first.groups(combine)
        matches, sure = Matches.empty(len(groups), k), max(threshold, self.threshold(frames=groups.shape[1]))
        for part in chunks(len(groups), SCORES_AT_ONCE // self.subjects) if k else ():
            similarities = self.first.matcher.compare(groups[part])
            scores = self._fused(probes, self.first.impostors.scores(similarities), combine, sure, part.start)
            matches.fill(part, self.first.best_of(groups[part], similarities, scores, k))
        return matches

    def verify(self, probes: Any, label: int, combine: bool = False, threshold: float = LOWEST_SCORE) -> Floats:
        probes = self.prepared(probes)
        scores = self.first.verify(probes.first, label, combine)[:, None]
        sure = max(threshold, self.threshold(frames=len(probes.first.projected) if combine else 1))
        return self._fused(probes, scores, combine, sure, columns=np.searchsorted(self.labels, [label]))[:, 0]

    def threshold(self, rate: float | None = None, frames: int = 1, verify: bool = False) -> float:
        return self.first.threshold(rate, frames, verify)

    def compare(self, probes: Any, combine: bool = False) -> Comparison:
        """By both matchers for every probe, so that the scores hold at any threshold."""
        probes = self.prepared(probes)
        scores, distances = self.first.compare(probes.first, combine)
        return Comparison(self._fused(probes, scores, combine, np.inf), distances)

    def _fused(
        self, probes: FusedProbes, first: Floats, combine: bool, sure: float, start: int = 0, columns: Any = np.s_[:]
    ) -> Floats:
        """`first` are the first matcher's scores of the probes from `start` on, against the subjects in `columns`."""
        scores = fused(first, -np.inf, self.weight)
        if len(unsure := np.flatnonzero(scores.max(1) < sure)):
            asked = probes.second(np.arange(len(probes.first.projected)) if combine else start + unsure)
            scores[unsure] = fused(first[unsure], self.second.compare(asked, combine).scores[:, columns], self.weight)
        return scores


AnyIndex = Index | FusedIndex


def index_from_arrays(arrays: Mapping[str, Inputs]) -> AnyIndex:
    return (FusedIndex if "fusion_weight" in arrays else Index).from_arrays(arrays)
