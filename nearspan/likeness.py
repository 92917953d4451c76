"""How alike two regions are, with no gallery to learn from: scored by the prior that serves the smallest galleries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearspan.answers import Decision
from nearspan.arrays import Floats
from nearspan.batches import LabelledRegion
from nearspan.modalities import Modality, Source
from nearspan.recognizer import Recognizer
from nearspan.regions import Region


@dataclass(frozen=True)
class Likeness:
    modality: Modality

    def margins(self, probes: Sequence[Region], references: Sequence[Region], rate: float = 0.01) -> Floats:
        """(probes, references): each pair's score less the threshold, so from zero up they show one subject."""
        columns = []
        for reference in references:
            one = self._gallery_of(reference)
            columns.append(one.index.verify(one.inputs(probes), 0) - one.index.threshold(rate, verify=True))
        return np.stack(columns, axis=1)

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
