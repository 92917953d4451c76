"""Matches each gallery once, and keeps the similarities, so that any numbers can then be tried on them quickly."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from benchmarks.accuracy.trials import Trial
from benchmarks.harness.data import Sample, shuffled
from nearspan.core import fitted
from nearspan.core.arrays import Floats, Ints
from nearspan.core.recipe import Choices, Recipe
from nearspan.errors import NearspanError
from nearspan.faces import FaceFinder
from nearspan.features import Feature
from nearspan.index.index import Index
from nearspan.index.pairs import preparer
from nearspan.recipes.face_analysis import Analyser
from nearspan.recipes.kinds import MODALITIES, Modality
from nearspan.recipes.pipeline import Looks, Pipeline
from nearspan.recipes.resolution import resolve
from nearspan.samples.batches import LabelledRegion
from nearspan.samples.regions import Region
from nearspan.scoring.estimate import Evidence, estimate
from nearspan.scoring.fusion import fused
from nearspan.scoring.impostors import Similarities
from nearspan.training.fused import train_each
from nearspan.training.priors import prior_for


class Matched(NamedTuple):
    """One matcher's."""

    recipe: Recipe
    constant: float
    evidence: Evidence
    probes: Similarities
    size: float  # ln(samples) of a lone subject, whose offset depends on the numbers and is left out

    def scores(self) -> Floats:
        pipeline, own = Pipeline(self.recipe), self.evidence.own
        offset = pipeline.prior.spread * self.size if self.size else 0
        evidence = self.evidence._replace(own=own and own - offset)
        model = estimate(prior_for(pipeline, self.constant, evidence), evidence)[0]
        probes = self.probes._replace(cohort=self.probes.cohort - offset, best=self.probes.best - offset)
        return model.scores(probes)


class Gallery(NamedTuple):
    matchers: list[Matched]
    truth: Ints  # the column of each member's probe. The strangers' probes follow those.
    members: int  # with those in which no face was found
    last: int  # the column of the subject who was enrolled last
    strangers: Ints  # who each stranger's probe shows

    def scores(self) -> Floats:
        first, *second = (matcher.scores() for matcher in self.matchers)
        return fused(first, second[0], fitted.NETWORK_WEIGHT) if second else first


@dataclass
class Bench:
    """Finds and describes each picture once."""

    finder: FaceFinder
    _regions: dict[tuple[str, bytes], Region | None] = field(default_factory=dict)
    _views: dict[tuple[Feature, bytes], tuple[Floats, Looks]] = field(default_factory=dict)

    def matched(self, trial: Trial, choices: Choices, most_probes: int) -> Gallery | None:
        modality = MODALITIES[trial.members.kind](finder=self.finder)
        if not (enrolled := self._found(modality, trial.members.enrolled)):
            return None
        names = list(dict.fromkeys(name for name, _ in enrolled))
        labels = np.array([names.index(name) for name, _ in enrolled])
        recipe = resolve(choices, modality, enrolled[0][1].shape, np.bincount(labels))
        analyser = Analyser.of(modality, recipe)
        samples = sorted(analyser.all(LabelledRegion(n, 0, region) for n, (_, region) in enumerate(enrolled)))
        trained = train_each(recipe, np.array([*map(preparer(recipe), (one.region for one in samples))]), labels)
        asked, strangers = (shuffled(some)[:most_probes] for some in (trial.members.probes, trial.strangers))
        members = [(name, region) for name, region in self._found(modality, asked) if name in names]
        others = self._found(modality, strangers)
        regions = [analyser(region) for _, region in members + others]
        matchers = []
        for one in trained:
            found, matcher, own = self._compared(one.index, regions), one.index.matcher, one.evidence.own
            offset = float(matcher.offsets[0]) if len(names) == 1 else 0
            size = offset / matcher.learned.offsets.size_offset if offset else 0
            found = found._replace(cohort=found.cohort + offset, best=found.best + offset)
            evidence = one.evidence._replace(own=own and own + offset)
            matchers.append(Matched(one.index.recipe, one.subset.constant_similarity, evidence, found, size))
        truth = np.array([names.index(name) for name, _ in members], int)
        people = np.unique([name for name, _ in others], return_inverse=True)[1]
        return Gallery(matchers, truth, len(asked), labels[-1], people)

    def _found(self, modality: Modality, samples: list[Sample]) -> list[tuple[str, Region]]:
        for sample in samples:
            if (key := (modality.kind, sample.data)) not in self._regions:
                self._regions[key] = None
                source: Any = sample.data if modality.takes_pictures else sample.vector()
                with suppress(NearspanError):
                    region = modality.probes(source, max_faces=1)[0]
                    region.check_judgeable(())
                    self._regions[key] = (modality.analysed(region) or region) if self.finder.networks else region
        return [(one.subject, found) for one in samples if (found := self._regions[modality.kind, one.data])]

    def _compared(self, index: Index, regions: list[Region]) -> Similarities:
        feature, described = index.pipeline.feature, []
        for region in regions:
            inputs = np.array([feature.prepare(region)])
            if (key := (feature, inputs.tobytes())) not in self._views:
                self._views[key] = feature.probes(inputs), Looks.of(feature, inputs)
            described.append(self._views[key])
        views, looks = zip(*described, strict=True)
        probes = index.pipeline.project(np.concatenate(views), Looks(*map(np.concatenate, zip(*looks, strict=True))))
        return index.matcher.compare(probes[:, None])
