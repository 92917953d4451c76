"""What an evaluation is asked to do, and which subjects that means in its galleries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection

from app.storage import galleries, subjects
from app.storage.records import GalleryRow, Subject
from nearspan.core.arrays import Ints
from nearspan.core.recipe import Choices, Recipe
from nearspan.errors import InvalidRequest, NearspanError, NotEnoughSamples
from nearspan.recipes.kinds import Modality
from nearspan.recipes.resolution import resolve, with_span_limit
from nearspan.samples.regions import check_fits

MOST_TRIALS = 10_000_000  # The rows of scores.csv, which the job holds in memory at about 70 bytes each.


@dataclass(frozen=True)
class EvaluationPlan:
    """With a gallery of probes there is one split, and `train_per_subject` and `repeats` do not apply."""

    recipes: list[Choices]
    train_per_subject: int | None = None  # None is half of what the typical subject has
    repeats: int = 1
    seed: int = 0
    dims: tuple[int, ...] = ()
    salt_and_pepper: float = 0.0
    names: Sequence[str | None] = ()  # that the caller gave to the recipes
    teacher_id: int | None = None  # the gallery to learn from, in place of each split's enrolled samples

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return cls(
            **{**stored, "recipes": list(map(Choices.from_json, stored["recipes"])), "dims": tuple(stored["dims"])}
        )


@dataclass(frozen=True)
class Side:
    """A gallery, and those of its subjects that take part, by name."""

    gallery: GalleryRow
    subjects: Mapping[str, Subject]

    @classmethod
    def of(cls, connection: Connection, gallery: GalleryRow) -> Self:
        everyone = [subject for subject in subjects.everyone(connection, gallery.id) if subject.samples]
        return cls(gallery, {subject.name: subject for subject in everyone})

    @property
    def counts(self) -> Ints:
        return np.array([subject.samples for subject in self.subjects.values()], np.int64)


@dataclass(frozen=True)
class CheckedPlan:
    """A plan that has been checked against its galleries. It needs the subjects' counts only, so it is quick."""

    plan: EvaluationPlan
    known: Side
    probing: Side | None
    teaching: Side | None
    train_per_subject: int | None
    left_out: list[Subject]

    @classmethod
    def of(cls, connection: Connection, plan: EvaluationPlan, gallery: GalleryRow, probe_id: int | None) -> Self:
        probes, teachers = (
            None if one is None else galleries.live(galleries.by_id(connection, one))
            for one in (probe_id, plan.teacher_id)
        )
        if plan.salt_and_pepper and gallery.kind == "vector":
            raise InvalidRequest("salt_and_pepper needs pictures, and this is a vector gallery. Leave it out.")
        known = Side.of(connection, gallery)
        if not known.subjects:
            raise NotEnoughSamples("The gallery has no samples. Enrol some, then evaluate.")
        teaching = _fit_to_teach(known, Side.of(connection, teachers), probes or gallery) if teachers else None
        if probes is None:
            each = plan.train_per_subject or max(int(np.median(known.counts)) // 2, 1)
            left_out = [subject for subject in known.subjects.values() if subject.samples <= each]
            checked = cls(plan, _with_probes_to_spare(known, each), None, teaching, each, left_out)
        else:
            checked = cls(plan, known, _fit_to_probe(known, Side.of(connection, probes)), teaching, None, [])
        if checked.trials > MOST_TRIALS:
            raise InvalidRequest(
                f"Recipes × repeats × probes is {checked.trials:,}, and one evaluation takes at most "
                f"{MOST_TRIALS:,}. Ask for fewer recipes or repeats."
            )
        return checked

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
    def trials(self) -> int:
        return len(self.plan.recipes) * self.splits * self.probes

    @property
    def strangers(self) -> int:
        """How many of the probes are of subjects that are not enrolled."""
        probing = self.probing.subjects if self.probing else {}
        return sum(subject.samples for name, subject in probing.items() if name not in self.known.subjects)

    def recipes(self, modality: Modality, shape: tuple[int, ...]) -> list[Recipe]:
        """Each recipe, resolved for what it learns from. A subject's span is limited by what a split enrols."""
        enrolled, recipes = self.enrolled_counts, []
        for place, choices in enumerate(self.plan.recipes):
            try:
                recipe = resolve(choices, modality, shape, self.teaching.counts if self.teaching else enrolled)
            except NearspanError as error:
                raise error.about(self._called(place, isinstance(error, NotEnoughSamples))) from None
            recipes.append(with_span_limit(recipe, enrolled))
        return recipes

    def _called(self, place: int, lacks_samples: bool) -> str:
        name = (self.plan.names[place] if self.plan.names else None) or self.plan.recipes[place].method
        called, each = f"'{name}' (recipes[{place}])", self.train_per_subject
        if lacks_samples and self.teaching:
            return f"{called}, when it learns from {self.teaching.gallery.name}"
        if lacks_samples and each:
            return f"{called}, when trained on {each} sample{'s' * (each > 1)} of each subject"
        return called


def _with_probes_to_spare(side: Side, each: int) -> Side:
    enough = {name: subject for name, subject in side.subjects.items() if subject.samples > each}
    if len(enough) < 2:
        raise NotEnoughSamples(
            f"Random splits need two subjects with more than train_per_subject ({each}) samples, and this gallery has "
            f"{len(enough)}. Lower train_per_subject, enrol more, or probe with another gallery."
        )
    return Side(side.gallery, enough)


def _fit_to_probe(known: Side, probing: Side) -> Side:
    if probing.gallery.id == known.gallery.id:
        raise InvalidRequest("protocol.gallery: A gallery cannot probe itself. Name another, or use 'random'.")
    _check_alike(known.gallery, probing.gallery, "protocol.gallery")
    if known.subjects.keys().isdisjoint(probing.subjects):
        raise NotEnoughSamples(
            "protocol.gallery: It has none of this gallery's subjects. Enrol their probes there, under the same names."
        )
    if len(known.subjects) == len(probing.subjects) == 1:
        raise NotEnoughSamples("Both galleries hold one subject, so no answer can be wrong. Enrol another in either.")
    return probing


def _fit_to_teach(known: Side, teaching: Side, probes: GalleryRow) -> Side:
    if teaching.gallery.id == probes.id:
        raise InvalidRequest("learn_from: The probes come from that gallery, and must not be learned. Name another.")
    _check_alike(known.gallery, teaching.gallery, "learn_from")
    if not teaching.subjects:
        raise NotEnoughSamples("learn_from: That gallery has no samples. Enrol some, or name another.")
    return teaching


def _check_alike(ours: GalleryRow, theirs: GalleryRow, field: str) -> None:
    if theirs.kind != ours.kind:
        raise InvalidRequest(f"{field}: It is a {theirs.kind} gallery. Name one of the kind {ours.kind}.")
    try:
        check_fits(theirs.shape or ours.shape, ours.shape)
    except InvalidRequest as error:
        raise error.about(field) from None
