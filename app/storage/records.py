"""The catalogue's rows as typed records. Fields stand in their table's order."""

import re
import secrets
import time
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from app.domain import Role
from app.errors import SampleNotFound
from nearspan.domain import Kind

JobType = Literal["import", "train", "evaluate", "erase"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Metadata = dict[str, Any]
UNFINISHED = ("queued", "running")
ROLES: tuple[Role, ...] = ("recognize", "enroll", "admin")


def new_id(after: str | None = None) -> str:
    """A unique id that sorts by the time of its making, and after another if one is given."""
    microseconds = max(time.time_ns() // 1000, int(after[:14], 16) + 1 if after else 0)
    return f"{microseconds:014x}{secrets.token_hex(5)}"


def time_of(made_id: str) -> float:
    return int(made_id[:14], 16) / 1e6


def gallery_prefix(gallery_id: int) -> str:
    return f"{gallery_id:012x}"


@dataclass(frozen=True, slots=True)
class Gallery:
    id: int
    name: str | None
    kind: Kind
    revision: int = 0
    subjects: int = 0
    samples: int = 0
    height: int | None = None
    width: int | None = None
    model: int | None = None
    pinned: bool = False
    erasure_pending: bool = False
    last_subject: int = 0
    last_sample: int = 0
    last_model: int = 0
    unenrolled: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        """(height, width) of its first regions, or (length,) of its vectors, or () while it is empty."""
        return tuple(side for side in (self.height, self.width) if side)

    def sample_id(self, number: int) -> str:
        """The public id. It holds the gallery's, so that it never names another gallery's sample."""
        return f"{gallery_prefix(self.id)}-{number}"

    def sample_number(self, sample_id: str) -> int:
        found = re.fullmatch(rf"{gallery_prefix(self.id)}-([0-9]{{1,18}})", sample_id)
        if not found:
            raise SampleNotFound("This gallery has no sample with that id. A subject's page lists its samples.")
        return int(found[1])


class Subject(NamedTuple):
    id: int
    name: str
    samples: int
    metadata: Metadata | None = None


class Sample(NamedTuple):
    id: int
    subject_id: int
    filename: str | None
    upload_digest: bytes
    pack: str
    start: int
    height: int
    width: int
    channels: int
    created: float | None = None


@dataclass(frozen=True)
class Model:
    gallery_id: int
    version: int
    file: str
    choices: dict[str, Any]
    recipe: dict[str, Any]
    quality: dict[str, Any]
    threshold: float
    subjects: int
    samples: int
    revision: int
    last_sample: int
    automatic: bool
    tainted: bool
    damaged: bool
    created: float
    format: int


@dataclass(frozen=True)
class Job:
    id: str
    type: JobType
    status: JobStatus
    gallery_id: int
    probe_gallery_id: int | None
    lane: str
    automatic: bool
    params: dict[str, Any]
    files: dict[str, str]
    checkpoint: dict[str, Any] | None
    progress: float
    result: dict[str, Any] | None
    error: dict[str, Any] | None
    attempt: int
    crashes: int
    tainted: bool
    not_before: float
    created: float
    finished: float | None


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    name: str
    role: Role
    galleries: list[str] | None
    created: float

    def holds(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def reaches(self, gallery: str | None) -> bool:
        return self.galleries is None or gallery in self.galleries
