"""Galleries, their subjects and their samples."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from nearspan.core.domain import Kind
from nearspan.core.recipe import Choices
from nearspan.schemas.fields import Doc


@dataclass(frozen=True)
class Gallery:
    name: str
    kind: Kind
    subjects: int
    samples: int
    model: int | None
    erasure_pending: bool
    retraining_suspended: bool
    revision: int
    keep_sightings_days: float | None
    keep_unknown_faces: bool
    false_match_rate: Annotated[float, Doc("Set by `train`, and kept when the model goes.")] = Choices.false_match_rate


class Keeping(TypedDict, total=False):
    keep_sightings_days: float | None
    keep_unknown_faces: bool


@dataclass(frozen=True)
class SampleEntry:
    id: str
    filename: str | None
    created: float | None


Expires = Annotated[str | None, Doc("The last day, in UTC, before they are retired, such as `2027-03-31`.")]
Retired = Annotated[float | None, Doc("When their biometric data was erased, in seconds since 1970.")]


@dataclass(frozen=True)
class SubjectDetail:
    name: str
    metadata: dict[str, Any]
    samples: list[SampleEntry]
    display_name: str | None = None
    expires: Expires = None
    retired: Retired = None
    etag: Annotated[str, Doc("Send it as `If-Match`, to change the subject only if nobody else has.")] = ""


@dataclass(frozen=True)
class SubjectEntry:
    name: str
    metadata: dict[str, Any]
    sample_count: int
    first_sample_id: str | None
    display_name: str | None = None
    expires: Expires = None
    retired: Retired = None


class SubjectUpdate(TypedDict, total=False):
    display_name: str | None
    expires: str | None


@dataclass(frozen=True)
class EnrolledSample:
    id: str
    filename: str | None
    status: Literal["enrolled", "duplicate"]
    warnings: list[str]
    warning_codes: list[str]
    boxes: list[list[int]]  # Where the photo had several faces: all of them, the enrolled one first.


@dataclass(frozen=True)
class Enrolled:
    subject: str
    samples: list[EnrolledSample]
