"""How alike two regions are, with no gallery to learn from: scored by the prior that serves the smallest galleries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from nearspan.comparison.backdrops import shared_backdrop
from nearspan.core.answers import PairDecision
from nearspan.core.arrays import Floats
from nearspan.core.domain import Box, Kind
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.faces.finder import USUAL_FOLDER
from nearspan.features import Embedding
from nearspan.index.index import Index
from nearspan.networks.folder import Folder
from nearspan.recipes.kinds import Modality, Source
from nearspan.recipes.resolution import check_rate
from nearspan.recognizer import Recognizer, called, modality_of
from nearspan.samples.batches import LabelledRegion
from nearspan.samples.regions import Region, Shape
from nearspan.scoring.impostors import threshold


def compare(
    first: Source,
    second: Source,
    kind: Kind = "face",
    *,
    false_match_rate: float = 0.01,
    networks: Folder | None = USUAL_FOLDER,
) -> PairDecision:
    """Whether two pictures show one subject. In a photo it uses the most prominent face."""
    modality = modality_of(kind, networks)
    if not modality.has_known_content:
        raise InvalidRequest(f"Two samples of the kind '{kind}' say nothing with no gallery. Fit a Recognizer.")
    return Comparator(modality).compare(first, second, false_match_rate)


@dataclass(frozen=True)
class Comparator:
    modality: Modality

    def margins(self, probes: Sequence[Region], references: Sequence[Region], rate: float = 0.01) -> Floats:
        """(probes, references): each pair's score less the threshold, so from zero up they show one subject."""
        return self._scores(probes, references) - threshold(rate)

    def compare(
        self,
        first: Source,
        second: Source,
        rate: float = 0.01,
        labels: Sequence[str] = (),
        boxes: Sequence[Box | None] = (None, None),
    ) -> PairDecision:
        """So many pairs of different subjects pass as `rate` says. `labels` are what an error calls the two."""
        check_rate(rate)
        labels = labels or (called(first, 0), called(second, 1))
        reference = self._region(first, (), labels[0], boxes[0])
        probe = self._region(second, reference.shape, labels[1], boxes[1])
        score, bar = self._scores([probe], [reference]).item(), threshold(rate)
        return PairDecision(score >= bar, score, bar, (reference.box, probe.box))

    def _scores(self, probes: Sequence[Region], references: Sequence[Region]) -> Floats:
        one = self._gallery_of(references[0])
        index = one.index
        if not isinstance(index, Index) or index.pipeline.has_learning:
            galleries = chain([one], map(self._gallery_of, references[1:]))
            return np.stack([each.index.verify(each.probes(probes), 0) for each in galleries], axis=1)
        # Nothing has been learned from the first reference, so each region need be described only once.
        others = map(LabelledRegion, count(1), count(1), references[1:])
        one.update([one.projected(others, len(references) - 1)] if len(references) > 1 else [])
        probed, matcher = one.probes(probes).projected, index.matcher
        pairs = index.pipeline.similarities(matcher.table, probed["blocks"]) - matcher.offsets
        flaws = probed["flaws"] @ matcher.flaws.T
        cautious = index.impostors.pair_scores(pairs, flaws)
        if not isinstance(index.pipeline.feature, Embedding):
            return cautious
        # A gallery of one allows for a camera that makes people alike. Photos from two places share none.
        prior = index.pipeline.prior
        plain = replace(index.impostors, mean=prior.mean).excess(pairs, flaws) / prior.spread
        return plain + shared_backdrop(probes, references) * (cautious - plain)

    def _region(self, source: Source, shape: Shape, label: str, box: Box | None) -> Region:
        try:
            if isinstance(source, Region):
                region = source
            else:
                region = self.modality.sample(source, box) if box else self.modality.probes(source, max_faces=1)[0]
            region.check_judgeable(shape)
        except NearspanError as error:
            raise error.about(label) from None
        return region

    def _gallery_of(self, region: Region) -> Recognizer:
        recognizer = Recognizer(self.modality)
        recognizer.train([LabelledRegion(0, 0, region)], np.ones(1, np.int64), region.shape)
        recognizer.names.change({0: 0})
        return recognizer
