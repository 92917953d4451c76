"""What an evaluation is asked to do, and which subjects and samples that means in its galleries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection

from app.storage import samples, subjects
from app.storage.records import Gallery, Sample, Subject
from nearspan.arrays import Ints, Mask
from nearspan.errors import InvalidRequest, NearspanError, NotEnoughSamples
from nearspan.evaluation.protocols import random_splits
from nearspan.modalities import Modality
from nearspan.recipes import Choices, Recipe
from nearspan.regions import check_fits
from nearspan.resolving import resolve

MOST_TRIALS = 10_000_000  # The rows of scores.csv, which the job holds in memory at about 70 bytes each.


@dataclass(frozen=True)
class Plan:
    """With a gallery of probes there is one split, and `train_per_subject` and `repeats` do not apply."""

    recipes: list[Choices]
    train_per_subject: int | None = None  # None is half of what the typical subject has
    repeats: int = 1
    seed: int = 0
    dims: tuple[int, ...] = ()
    salt_and_pepper: float = 0.0

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return cls(
            **{**stored, "recipes": list(map(Choices.from_json, stored["recipes"])), "dims": tuple(stored["dims"])}
        )


@dataclass(frozen=True)
class Side:
    """A gallery, and those of its subjects that take part, by name."""

    gallery: Gallery
    subjects: Mapping[str, Subject]

    @classmethod
    def of(cls, connection: Connection, gallery: Gallery) -> Self:
        everyone = [subject for subject in subjects.everyone(connection, gallery.id) if subject.samples]
        return cls(gallery, {subject.name: subject for subject in everyone})

    @property
    def counts(self) -> Ints:
        return np.array([subject.samples for subject in self.subjects.values()], np.int64)

    def samples(self, connection: Connection) -> list[tuple[str, Sample]]:
        """In an order that owes nothing to when or how they were enrolled."""
        names = {subject.id: name for name, subject in self.subjects.items()}
        everyone = samples.between(connection, self.gallery.id, 0, self.gallery.last_sample)
        named = [(names[sample.subject_id], sample) for sample in everyone if sample.subject_id in names]
        return sorted(named, key=lambda pair: (pair[0], pair[1].filename or "", pair[1].upload_digest))


@dataclass(frozen=True)
class Design:
    """A plan that has been checked against its galleries. It needs the subjects' counts only, so it is quick."""

    plan: Plan
    known: Side
    probing: Side | None
    train_per_subject: int | None
    left_out: list[Subject]

    @classmethod
    def of(cls, connection: Connection, plan: Plan, gallery: Gallery, probes: Gallery | None) -> Self:
        if plan.salt_and_pepper and gallery.kind == "vector":
            raise InvalidRequest("salt_and_pepper needs pictures, and this is a vector gallery. Leave it out.")
        known = Side.of(connection, gallery)
        if not known.subjects:
            raise NotEnoughSamples("The gallery has no samples. Enrol some, then evaluate.")
        if probes is None:
            each = plan.train_per_subject or max(int(np.median(known.counts)) // 2, 1)
            left_out = [subject for subject in known.subjects.values() if subject.samples <= each]
            design = cls(plan, _with_probes_to_spare(known, each), None, each, left_out)
        else:
            design = cls(plan, known, _fit_to_probe(known, Side.of(connection, probes)), None, [])
        trials = len(plan.recipes) * design.splits * design.probes
        if trials > MOST_TRIALS:
            raise InvalidRequest(
                f"Recipes × repeats × probes is {trials:,}, and one evaluation takes at most {MOST_TRIALS:,}. "
                "Ask for fewer recipes or repeats."
            )
        return design

    @property
    def splits(self) -> int:
        return 1 if self.probing else self.plan.repeats

    @property
    def enrolled_counts(self) -> Ints:
        return np.minimum(self.known.counts, self.train_per_subject or self.known.counts)

    @property
    def probes(self) -> int:
        """In one split, strangers' included."""
        return int(self.probing.counts.sum() if self.probing else (self.known.counts - self.enrolled_counts).sum())

    @property
    def strangers(self) -> int:
        """How many of the probes are of subjects that are not enrolled."""
        probing = self.probing.subjects if self.probing else {}
        return sum(subject.samples for name, subject in probing.items() if name not in self.known.subjects)

    def recipes(self, modality: Modality, shape: tuple[int, ...]) -> list[Recipe]:
        """Each recipe, resolved for what a split enrols."""
        counts, recipes = self.enrolled_counts, []
        for place, choices in enumerate(self.plan.recipes):
            try:
                recipes.append(resolve(choices, modality, shape, counts))
            except NearspanError as error:
                thinned = self.train_per_subject and isinstance(error, NotEnoughSamples)
                split = f", with train_per_subject {self.train_per_subject}" if thinned else ""
                raise error.about(f"recipes[{place}]{split}") from None
        return recipes


@dataclass(frozen=True)
class Cast:
    """The samples of a design, as rows: first the known gallery's, then the probe gallery's."""

    samples: list[Sample]
    known: int  # how many rows are the known gallery's
    labels: Ints  # places among the known subjects' sorted names, so that no result depends on an id; then strangers
    subject_ids: Ints  # of each known label
    splits: Mask

    @classmethod
    def of(cls, connection: Connection, design: Design) -> Self:
        known = design.known.samples(connection)
        rows = known + (design.probing.samples(connection) if design.probing else [])
        places = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in rows))}
        labels = np.array([places[name] for name, _ in rows], np.int64)
        ids = np.array([design.known.subjects[name].id for name in sorted(design.known.subjects)], np.int64)
        if design.train_per_subject:
            splits = random_splits(labels, design.train_per_subject, design.splits, design.plan.seed)
        else:
            splits = np.arange(len(rows))[None] < len(known)
        return cls([sample for _, sample in rows], len(known), labels, ids, splits)

    @property
    def copied_probes(self) -> int:
        """How many of the probe gallery's uploads are also enrolled, which flatters every method."""
        enrolled = {sample.upload_digest for sample in self.samples[: self.known]}
        return sum(sample.upload_digest in enrolled for sample in self.samples[self.known :])


def _with_probes_to_spare(side: Side, each: int) -> Side:
    enough = {name: subject for name, subject in side.subjects.items() if subject.samples > each}
    if len(enough) < 2:
        raise NotEnoughSamples(
            f"Random splits need two subjects with more than train_per_subject ({each}) samples, and this gallery has "
            f"{len(enough)}. Lower train_per_subject, enrol more, or probe with another gallery."
        )
    return Side(side.gallery, enough)


def _fit_to_probe(known: Side, probing: Side) -> Side:
    ours, theirs = known.gallery, probing.gallery
    if theirs.id == ours.id:
        raise InvalidRequest("protocol.gallery: A gallery cannot probe itself. Name another, or use 'random'.")
    if theirs.kind != ours.kind:
        raise InvalidRequest(f"protocol.gallery: It is a {theirs.kind} gallery. Name one of the kind {ours.kind}.")
    if known.subjects.keys().isdisjoint(probing.subjects):
        raise NotEnoughSamples(
            "protocol.gallery: It has none of this gallery's subjects. Enrol their probes there, under the same names."
        )
    if len(known.subjects) == len(probing.subjects) == 1:
        raise NotEnoughSamples("Both galleries hold one subject, so no answer can be wrong. Enrol another in either.")
    try:
        check_fits(theirs.shape, ours.shape)
    except InvalidRequest as error:
        raise error.about("protocol.gallery") from None
    return probing
