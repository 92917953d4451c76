"""Two matchers of one gallery, answering as one. The second is asked only where the first is not sure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints
from nearspan.features import Embedding, PictureFeature
from nearspan.index.index import Comparison, Index, Matches
from nearspan.index.pairs import paired
from nearspan.samples.regions import Region
from nearspan.scoring.fusion import Fusion, rarities
from nearspan.scoring.normalisation import LOWEST_SCORE
from nearspan.scoring.shared_oddness import COVER_GAIN, TRUSTED_SAMPLES

SECOND = "second_"  # before the names of its arrays


class FusedProbes(NamedTuple):
    first: Inputs
    second: Callable[[Ints], Inputs]  # The inputs at these places, which are made only when they are needed.

    @classmethod
    def of(cls, probes: "FusedProbes | Inputs") -> "FusedProbes":
        return probes if isinstance(probes, FusedProbes) else cls(probes["first"], probes["second"].__getitem__)


def network_and_texture(first: Index, second: Index) -> tuple[Index, Index]:
    """The network leads for photos, and texture for crops."""
    return (first, second) if isinstance(first.pipeline.feature, Embedding) else (second, first)


class FusedIndex:
    """It has `Index`'s methods. Inputs and projected samples are `paired`, and distances are the first matcher's."""

    def __init__(self, first: Index, second: Index, fusion: Fusion) -> None:
        self.first, self.second, self.fusion = first, second, fusion
        self._network, self._texture = network_and_texture(first, second)
        self.recipe = replace(first.recipe, fused_with=replace(second.recipe, weight=fusion.weight))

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
        return {**self.first.to_arrays(), **second, "fusion_weight": np.array(self.fusion.weight)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Inputs]) -> Self:
        second = {name.removeprefix(SECOND): arrays[name] for name in arrays if name.startswith(SECOND)}
        return cls(Index.from_arrays(arrays), Index.from_arrays(second), Fusion(float(arrays["fusion_weight"])))

    def inputs(self, regions: Sequence[Region], analysed: Callable[[Region], Region]) -> Any:
        return FusedProbes(
            self.first.inputs(regions, analysed), lambda rows: self.second.inputs([regions[i] for i in rows], analysed)
        )

    def samples_of(self, label: int) -> Ints:
        return self.first.samples_of(label)

    def project_samples(self, inputs: Inputs) -> Inputs:
        if not len(inputs):
            return inputs
        return paired(self.first.project_samples(inputs["first"]), self.second.project_samples(inputs["second"]))

    def update(self, removed_ids: Ints, ids: Ints, labels: Ints, projected: Inputs) -> None:
        for index, name in ((self.first, "first"), (self.second, "second")):
            index.update(removed_ids, ids, labels, projected[name] if len(ids) else projected)

    def search(self, inputs: Any, top_k: int = 5, combine: bool = False, threshold: float = LOWEST_SCORE) -> Matches:
        probes = FusedProbes.of(inputs)
        sure = max(threshold, self.threshold(frames=len(probes.first) if combine else 1))

        def fused(part: slice, scores: Floats) -> Floats:
            return self._fused(probes, np.arange(part.start, part.stop), scores, combine, sure)

        return self.first.search(probes.first, top_k, combine, rescore=fused)

    def verify(self, inputs: Any, label: int, combine: bool = False, threshold: float = LOWEST_SCORE) -> Floats:
        probes = FusedProbes.of(inputs)
        scores = self.first.verify(probes.first, label, combine)[:, None]
        sure = max(threshold, self.threshold(frames=len(probes.first) if combine else 1))
        claimed = np.searchsorted(self.labels, [label])
        return self._fused(probes, np.arange(len(scores)), scores, combine, sure, claimed)[:, 0]

    def threshold(self, rate: float | None = None, frames: int = 1, verify: bool = False) -> float:
        rate = self.recipe.false_match_rate if rate is None else rate
        return self.fusion.calibration.threshold(rate, 1 if verify else self.subjects, frames)

    def compare(self, inputs: Any, combine: bool = False) -> Comparison:
        """By both matchers for every probe, so that the scores hold at any threshold."""
        probes = FusedProbes.of(inputs)
        scores, distances = self.first.compare(probes.first, combine)
        return Comparison(self._fused(probes, np.arange(len(scores)), scores, combine, np.inf), distances)

    def fused(self, first: Floats, second: Floats) -> Floats:
        """From the two matchers' own scores."""
        return self.fusion.scores(rarities(self.first.calibration, first), rarities(self.second.calibration, second))

    def _fused(
        self, probes: FusedProbes, rows: Ints, first: Floats, combine: bool, sure: float, claimed: Ints | None = None
    ) -> Floats:
        """`first` are the first matcher's scores of these rows of the probes, against all subjects or the `claimed`."""
        scores, columns = rarities(self.first.calibration, first), slice(None) if claimed is None else claimed
        network_leads = self._network is self.first
        # A cover helps a stranger with one subject only, and a search's threshold lies this far above one claim's.
        spare = self._network.threshold() - self._network.threshold(verify=True) if claimed is None else 0
        at_worst = first.max(1) - network_leads * max(COVER_GAIN - spare, 0)
        if not len(unsure := np.flatnonzero(rarities(self.first.calibration, at_worst) < sure)):
            return scores
        places = np.arange(len(probes.first)) if combine else rows[unsure]
        first, asked = first[unsure], probes.second(places)
        second = self.second.compare(asked, combine).scores[:, columns]
        gains = self._cover_gains(asked if network_leads else probes.first[places], combine)[:, columns]
        owed = np.maximum(gains - spare, 0)
        scores[unsure] = self.fused(first - owed, second) if network_leads else self.fused(first, second - owed)
        return scores

    def _cover_gains(self, pictures: Inputs, combine: bool) -> Floats:
        """Only texture sees that two faces wear the same, and it is the network's score that is lowered for it."""
        trust = min(self._network.matcher.rows.counts.sum() / TRUSTED_SAMPLES, 1)
        gains = trust * self._texture.matcher.cover_gains(pictures)
        return gains.max(0, keepdims=True) if combine else gains


AnyIndex = Index | FusedIndex


def index_from_arrays(arrays: Mapping[str, Inputs]) -> AnyIndex:
    return (FusedIndex if "fusion_weight" in arrays else Index).from_arrays(arrays)
