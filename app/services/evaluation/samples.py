"""The samples that an evaluation uses, as rows in an order that owes nothing to when or how they were enrolled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sqlalchemy import Connection

from app.services.evaluation.plan import CheckedPlan, Side
from app.services.models.stored_regions import keeping_analyses, stored_regions
from app.storage import samples
from app.storage.records import Sample
from app.storage.store import Store
from nearspan.core.arrays import Inputs, Ints, Mask
from nearspan.core.recipe import Recipe
from nearspan.errors import NotEnoughSamples
from nearspan.evaluation.experiments import Experiment, Teachers
from nearspan.evaluation.protocols import random_splits, salt_and_pepper
from nearspan.index.pairs import preparer
from nearspan.recipes.face_analysis import Analyser
from nearspan.recipes.kinds import Modality
from nearspan.samples.regions import Region, Shape, typical_shape


@dataclass(frozen=True)
class EvaluationSamples:
    """First the rows of the gallery that is enrolled, then the probe gallery's, then those of the one learned from."""

    checked: CheckedPlan
    samples: list[Sample]
    labels: Ints  # places among the known subjects' sorted names, so that no result depends on an id; then the others
    known: range
    probing: range
    teaching: range

    @classmethod
    def of(cls, connection: Connection, checked: CheckedPlan) -> Self:
        rows: list[tuple[str, Sample]] = []
        spans = []
        for side in (checked.known, checked.probing, checked.teaching):
            own = _in_order(connection, side) if side else []
            spans.append(range(len(rows), len(rows) + len(own)))
            rows += own
        places = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in rows))}
        labels = np.array([places[name] for name, _ in rows], np.int64)
        return cls(checked, [sample for _, sample in rows], labels, *spans)

    @property
    def subject_ids(self) -> Ints:
        """Of each known label."""
        subjects = self.checked.known.subjects
        return np.array([subjects[name].id for name in sorted(subjects)], np.int64)

    @property
    def shape(self) -> Shape:
        """That of the typical region that is learned from."""
        if not (gallery := self.checked.known.gallery).height:
            return gallery.shape
        return typical_shape([(self.samples[r].height, self.samples[r].width) for r in self.teaching or self.known])

    @property
    def splits(self) -> Mask:
        checked, labels = self.checked, self.labels[: self.probing.stop]
        if checked.train_per_subject:
            return random_splits(labels, checked.train_per_subject, checked.splits, checked.plan.seed)
        return np.arange(len(labels))[None] < len(self.known)

    @property
    def copied_probes(self) -> int:
        """How many probes' uploads are also in another gallery that is enrolled or learned from, which flatters."""
        seen = {self.samples[row].upload_digest for row in (*(self.known if self.probing else ()), *self.teaching)}
        return sum(self.samples[row].upload_digest in seen for row in self.probing or self.known)

    def experiment(
        self, store: Store, modality: Modality, recipe: Recipe, progress: Callable[[float], None]
    ) -> Experiment:
        """Read and prepare every sample."""
        plan, probes, done = self.checked.plan, self.probing or self.known, 0
        analyser, prepare = Analyser.of(modality, recipe), preparer(recipe)
        inputs: Inputs = np.empty(0)
        noisy = None
        for row, region in self._regions(store, analyser):
            prepared = prepare(region)
            if not done:
                inputs = np.empty((len(self.samples), *prepared.shape), prepared.dtype)
                noisy = np.zeros_like(inputs[: probes.stop]) if plan.salt_and_pepper else None
            inputs[row], done = prepared, done + 1
            if noisy is not None and row in probes:
                spoiled = salt_and_pepper(region.values, plan.salt_and_pepper, plan.seed, row)
                # A spoiled face stays where it was found, and is encoded again.
                landmarks = region.analysis and replace(region.analysis, embedding=None)
                noisy[row] = prepare(analyser(modality.restored(spoiled, landmarks)))
            progress(done / len(self.samples))
        if done < len(self.samples):
            raise NotEnoughSamples("Samples were erased during the evaluation. Submit it again.")
        end = self.teaching.start
        teachers = Teachers(inputs[end:], self.labels[end:]) if self.teaching else None
        return Experiment(inputs[:end], self.labels[:end], self.splits, noisy, teachers)

    def _regions(self, store: Store, analyser: Analyser) -> Iterator[tuple[int, Region]]:
        """Each with its row, about in the order that they are stored."""
        sides = (self.checked.known, self.checked.probing, self.checked.teaching)
        for side, span in zip(sides, (self.known, self.probing, self.teaching), strict=True):
            if side:
                rows, wanted = {self.samples[row].id: row for row in span}, sorted(self.samples[row] for row in span)
                stored = stored_regions(store, side.gallery.id, wanted, analyser.modality)
                with keeping_analyses(store, side.gallery.id) as keep:
                    for sample_id, _, region in analyser.all(stored, keep):
                        yield rows[sample_id], region


def _in_order(connection: Connection, side: Side) -> list[tuple[str, Sample]]:
    names = {subject.id: name for name, subject in side.subjects.items()}
    everyone = samples.between(connection, side.gallery.id, 0, side.gallery.last_sample)
    named = [(names[sample.subject_id], sample) for sample in everyone if sample.subject_id in names]
    return sorted(named, key=lambda pair: (pair[0], pair[1].filename or "", pair[1].upload_digest))
