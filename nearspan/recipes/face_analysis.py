"""Giving each face the landmarks and embedding that a recipe needs, from one finder and at most once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.core.recipe import Recipe
from nearspan.faces import Analysis
from nearspan.recipes.kinds import Modality
from nearspan.samples.batches import LabelledRegion
from nearspan.samples.regions import Region

Keep = Callable[[int, Analysis], None]  # Hears each sample's new analysis, to store it.

# As shares of a crop's width and height: between Yale B's tight crops and ORL's loose ones.
TYPICAL_CROP_LANDMARKS = np.array([(0.3, 0.38), (0.7, 0.38), (0.5, 0.6), (0.34, 0.77), (0.66, 0.77)], np.float32)
MOST_LANDMARKS_POOLED = 1000


@dataclass
class Analyser:
    """A crop in hard light, or in which no face can be seen, is taken to be framed like the gallery's others."""

    modality: Modality
    is_needed: bool
    usual_landmarks: Floats | None = None  # as shares of the width and height

    @classmethod
    def of(cls, modality: Modality, recipe: Recipe, usual_landmarks: Floats | None = None) -> "Analyser":
        return cls(modality, modality.finds_faces or recipe.networks is not None, usual_landmarks)

    def __call__(self, region: Region) -> Region:
        if not self.is_needed:
            return region
        return self.modality.analysed(region) or self._framed_as_usual(region)

    def all(self, samples: Iterable[LabelledRegion], keep: Keep | None = None) -> Iterator[LabelledRegion]:
        """The samples, analysed. Where the usual framing is not known yet, these samples show it."""
        if not self.is_needed:
            yield from samples
            return
        unseen: list[LabelledRegion] = []
        seen: list[Floats] = []
        for sample in samples:
            if (region := self.modality.analysed(sample.region)) is None:
                unseen.append(sample)
                continue
            if region.analysis and len(seen) < MOST_LANDMARKS_POOLED:
                seen.append(region.analysis.landmarks / region.shape[::-1])
            yield _kept(sample, region, keep)
        if self.usual_landmarks is None and seen:
            self.usual_landmarks = np.median(seen, axis=0).astype(np.float32)
        yield from (_kept(sample, self._framed_as_usual(sample.region), keep) for sample in unseen)

    def _framed_as_usual(self, region: Region) -> Region:
        finder, usual = self.modality.finder, self.usual_landmarks
        landmarks = finder.crop_landmarks(region.values) if usual is None else None
        if landmarks is None:
            landmarks = ((TYPICAL_CROP_LANDMARKS if usual is None else usual) * region.shape[::-1]).astype(np.float32)
        return replace(region, analysis=finder.described(region.values, landmarks))


def _kept(sample: LabelledRegion, region: Region, keep: Keep | None) -> LabelledRegion:
    if keep and region.analysis and region.analysis is not sample.region.analysis:
        keep(sample.sample_id, region.analysis)
    return sample._replace(region=region)
