"""How alike two regions are, with no gallery to learn from: scored by the prior that serves the smallest galleries."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from nearspan.core.answers import Decision
from nearspan.core.arrays import Floats
from nearspan.index.index import Index
from nearspan.recipes.kinds import Modality, Source
from nearspan.recognizer import Recognizer
from nearspan.samples.batches import LabelledRegion
from nearspan.samples.regions import Region
from nearspan.scoring.normalisation import Similarities


@dataclass(frozen=True)
class Likeness:
    modality: Modality

    def margins(self, probes: Sequence[Region], references: Sequence[Region], rate: float = 0.01) -> Floats:
        """(probes, references): each pair's score less the threshold, so from zero up they show one subject."""
        one = self._gallery_of(references[0])
        index = one.index
        if isinstance(index, Index) and not index.pipeline.projection.projects and not index.recipe.centre:
            # Nothing has been learned from the first reference, so each region need be described only once.
            others = map(LabelledRegion, count(1), count(1), references[1:])
            one.update([one.projected(others, len(references) - 1)] if len(references) > 1 else [])
            pairs = index.pipeline.similarities(index.matcher.table, index.pipeline.project_probes(one.inputs(probes)))
            alone = (pairs - index.matcher.offsets).reshape(-1, 1)
            scores = index.normalisation.scores(Similarities(alone, alone)).reshape(pairs.shape)
        else:
            galleries = map(self._gallery_of, references)
            scores = np.stack([each.index.verify(each.inputs(probes), 0) for each in galleries], axis=1)
        return scores - index.threshold(rate, verify=True)

    def compare(self, first: Source, second: Source, rate: float = 0.01) -> Decision:
        """Whether two pictures show one subject. So many pairs of different subjects pass as `rate` says."""
        reference = first if isinstance(first, Region) else self.modality.probes(first, max_faces=1)[0]
        reference.check_judgeable(())
        return self._gallery_of(reference).verify(second, 0, rate)

    def _gallery_of(self, region: Region) -> Recognizer:
        recognizer = Recognizer(self.modality)
        recognizer.train([LabelledRegion(0, 0, region)], np.ones(1, np.int64), region.shape)
        recognizer.names.change({0: 0})
        return recognizer
