"""The keyword arguments of the methods that have many."""

import os
from collections.abc import Sequence
from datetime import date
from typing import IO, Literal, TypedDict

from nearspan.core.domain import Liveness, SubjectFrom
from nearspan.core.recipe import ClassifierName, Method, ProjectionName, RepresentationName
from nearspan.schemas.sightings import Direction

Archive = str | os.PathLike[str] | bytes | IO[bytes]
Time = date | str | float  # A date or a datetime, either of them in RFC 3339, or seconds since 1970.


class LayoutOptions(TypedDict, total=False):
    """Whose each file is. A `roster` is a CSV or xlsx file, whose other columns become metadata."""

    subject_from: SubjectFrom | None
    roster: Archive | None
    subject_column: str | None
    file_column: str | None
    roster_encoding: str | None
    name_column: str | Sequence[str] | None  # Those of the display name, in order. "-" for none.
    expires_column: str | None
    readmit: bool  # Enrol even those who have been erased or retired.
    ask_similar: bool  # Refuse a new name that is nearly another subject's, unless `same_as` has it.
    same_as: dict[str, str]  # For a name in the archive, the subject who is meant.


class ImportOptions(LayoutOptions, total=False):
    dry_run: bool
    box: Sequence[int] | None  # The part of each picture to use: x, y, width, height.


class RecipeOptions(TypedDict, total=False):
    """`method` is a preset of the other fields. What is left out is fitted to the gallery."""

    method: Method
    representation: RepresentationName
    projection: ProjectionName
    classifier: ClassifierName
    size: tuple[int, int]
    equalize: bool
    pca_dims: int
    dims: int
    neighbors: int
    ridge: float
    rank: int
    false_match_rate: float


class NamedRecipeOptions(RecipeOptions, total=False):
    name: str


class SplitOptions(TypedDict, total=False):
    type: Literal["random"]
    train_per_subject: int
    repeats: int
    seed: int


class ProbeOptions(TypedDict):
    type: Literal["probes"]
    gallery: str


class EvaluationOptions(TypedDict, total=False):
    recipes: Sequence[RecipeOptions | NamedRecipeOptions]
    protocol: SplitOptions | ProbeOptions
    dims: Sequence[int]
    salt_and_pepper: float
    learn_from: str


class SightingOptions(TypedDict, total=False):
    """With a `source`, a gallery that keeps sightings records the answer: by default, as seen just now."""

    source: str | None
    first_seen: Time | None
    last_seen: Time | None
    direction: Direction | None
    continued: bool | None  # It lengthens a passage that has been asked about, and is no event.
    liveness: Liveness | None  # By default "check" with a `source`, and otherwise "off".


class ClassifyOptions(SightingOptions, total=False):
    top_k: int | None
    false_match_rate: float | None
    combine: bool
    explain: bool
    min_face: int | None
    max_faces: int | None


class DetectOptions(TypedDict, total=False):
    min_face: int | None
    max_faces: int | None
    min_confidence: float | None
    liveness: Liveness | None


class FindOptions(DetectOptions, total=False):
    kind: Literal["face", "hand"]
    knuckles: bool  # For hands: also give the cut of each knuckle.


class AuditFilters(TypedDict, total=False):
    """`key` is a key's id. A time is RFC 3339, or seconds since 1970."""

    gallery: str | None
    subject: str | None
    action: str | None
    key: str | None
    search: str | None
    subject_id: int | None
    reference: str | None
    since: str | float | None
    until: str | float | None


class PeriodOptions(TypedDict, total=False):
    """A date as `until` is included. Dates are days in `timezone`, by default UTC."""

    since: Time | None
    until: Time | None
    timezone: str | None


class AttemptFilters(PeriodOptions, total=False):
    subject: str | None  # Who was shown, or claimed.
    source: str | None


class SightingFilters(PeriodOptions, total=False):
    subject: str | None
    visitor: str | None
    source: str | None


class AttendanceOptions(PeriodOptions, total=False):
    day_starts: str | None  # Such as "12:00".
    absent: bool
    subject: str | None
    longest_shift: float | None  # In hours.
