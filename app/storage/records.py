"""The catalogue's rows as typed records. `tables` makes a column of each field."""

import json
import math
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from app.errors import SampleNotFound
from nearspan.core.domain import Kind
from nearspan.core.recipe import Choices
from nearspan.schemas.jobs import JobStatus, JobType
from nearspan.schemas.keys import Key as Key  # Its row is what the API shows.
from nearspan.schemas.sightings import Direction

Metadata = dict[str, Any]
DAY_SECONDS = 24 * 3600
NUMBER_SLACK = 60 * 10**6  # Microseconds. Machines' clocks differ, and a batch of samples takes a number for each.
NUMBER_ERA = 2**45  # Microseconds: about 13 months.
UNFINISHED = ("queued", "running")


def new_id(after: str | None = None) -> str:
    """A unique id that sorts by the time of its making, and after another if one is given."""
    microseconds = max(time.time_ns() // 1000, int(after[:14], 16) + 1 if after else 0)
    return f"{microseconds:014x}{secrets.token_hex(5)}"


def next_number(last: int) -> int:
    """The number of a gallery's next sample or sighting: the present microsecond, and always above the last.

    So none is used again after a backup is restored. Counting on from a number that a wrong clock has put in the future
    would lose that, so whole eras are added to the time instead.
    """
    now = time.time_ns() // 1000
    eras = max(0, math.ceil((last - now - NUMBER_SLACK) / NUMBER_ERA))
    return max(last + 1, now + eras * NUMBER_ERA)


def time_of(made_id: str) -> float:
    return int(made_id[:14], 16) / 1e6


def day_of(moment: float) -> str:
    """Its date in UTC, as ISO text, which sorts as dates do."""
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def gallery_prefix(gallery_id: int) -> str:
    return f"{gallery_id:012x}"


def number_in(public_id: str, prefix: str = "[0-9a-f]{12}") -> int | None:
    """The number in the public id of a sample, a sighting, a visitor or a picture."""
    found = re.fullmatch(rf"{prefix}-([0-9]{{1,18}})", public_id)
    return int(found[1]) if found else None


@dataclass(frozen=True, slots=True)
class GalleryRow:
    id: int
    name: str | None  # None from its deletion until its erasure.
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
    unenrolled: int = 0  # Subjects who have no samples. `subjects` counts only those who have some.
    keep_sightings_days: float | None = None
    keep_unknown_faces: bool = False
    last_sighting: int = 0  # It numbers visitors and pictures too.
    # These two outlive the active model. The first is plain text, because the key's lookup reads the driver's row.
    choices_json: str | None = None
    networks: str | None = None  # The fingerprint of those that its last active model was trained with.
    name_columns_json: str | None = None  # The columns that were last chosen for a roster's display names.

    @property
    def choices(self) -> Choices:
        """The recipe and false match rate that it trains by."""
        return Choices.from_json(json.loads(self.choices_json)) if self.choices_json else Choices()

    @property
    def name_columns(self) -> list[str] | None:
        return None if self.name_columns_json is None else list(json.loads(self.name_columns_json))

    @property
    def sightings_cutoff(self) -> float:
        """What ended before this is out of sight. Deleting goes by `clock.trusted_time` instead."""
        return self.cutoff_at(time.time())

    def cutoff_at(self, now: float) -> float:
        """Sightings that ended before this time have expired. Where none are kept, all have."""
        return now - self.keep_sightings_days * DAY_SECONDS if self.keep_sightings_days else math.inf

    @property
    def shape(self) -> tuple[int, ...]:
        """(height, width) of its first regions, or (length,) of its vectors, or () while it is empty."""
        return tuple(side for side in (self.height, self.width) if side)

    def public_id(self, number: int) -> str:
        """It holds the gallery's id, so that it never names anything of another gallery's."""
        return f"{gallery_prefix(self.id)}-{number}"

    sample_id = public_id

    def number_in(self, public_id: str) -> int | None:
        """None unless the id is one of this gallery's."""
        return number_in(public_id, gallery_prefix(self.id))

    def sample_number(self, sample_id: str) -> int:
        if (number := self.number_in(sample_id)) is None:
            raise SampleNotFound("This gallery has no sample with that id. A subject's page lists its samples.")
        return number


class Subject(NamedTuple):
    id: int
    name: str
    samples: int
    metadata: Metadata | None = None
    display_name: str | None = None
    expires: str | None = None  # The last day, in UTC, on which their biometric data may be held.
    retired: float | None = None  # When they left. They have had no samples since.

    def is_expired_at(self, now: float) -> bool:
        return self.expires is not None and self.expires < day_of(now)


class Sample(NamedTuple):
    id: int
    subject_id: int
    filename: str | None
    upload_digest: bytes
    pack: str
    start: int
    height: int  # 0 for a vector.
    width: int
    channels: int
    created: float | None = None  # None for a sample from catalogue 0001.
    analysis_size: int = 0  # In bytes. It follows the pixels.


@dataclass(frozen=True)
class ModelRow:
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
    format: int  # Of its file.


@dataclass(frozen=True)
class Job:
    type: JobType
    gallery_id: int
    params: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)
    probe_gallery_id: int | None = None
    automatic: bool = False  # The service asked for it, not a caller.
    id: str = ""  # The queue sets this field, and those below.
    status: JobStatus = "queued"
    lane: str = ""
    checkpoint: dict[str, Any] | None = None
    progress: float = 0.0
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    attempt: int = 0
    crashes: int = 0
    tainted: bool = False
    not_before: float = 0.0
    created: float = 0.0
    finished: float | None = None


class Pack(NamedTuple):
    name: str
    first_sample: int
    last_sample: int


@dataclass(frozen=True)
class AuditRow:
    id: str
    time: float
    key_id: str
    key_name: str
    action: str
    gallery_id: int | None
    subject_id: int | None
    details: dict[str, Any]
    gallery_name: str | None  # It outlasts the gallery, which a subject's name never does.


class SightingRow(NamedTuple):
    id: int
    subject_id: int | None
    visitor_id: int | None
    source: str
    first_seen: float
    last_seen: float
    score: float | None
    direction: Direction | None = None
    correction: Literal["added", "changed", "removed"] | None = None  # A removed one is never shown.
    note: str | None = None


class AttemptRow(NamedTuple):
    id: int
    cause: str
    subject_id: int | None  # Whom the face shows.
    claimed_id: int | None
    source: str
    first_seen: float
    last_seen: float


class SourceRow(NamedTuple):
    name: str
    last_heard: float
    working: bool  # It has not said that it has lost its camera, or that it is stopping.
    heartbeats: bool  # It has ever sent one.


class PictureRow(NamedTuple):
    id: int
    visitor_id: int
    file: str
    taken: float


class InboxEntry(NamedTuple):
    """One answer to a probe from a named source."""

    gallery_id: int
    subject_id: int | None
    source: str
    first_seen: float
    last_seen: float
    score: float | None
    face: bytes | None = None  # An unknown face that is to be kept, as `visitors.pack_face` gives it.
    direction: Direction | None = None


class Confirmation(NamedTuple):
    """What naming a visitor changed, so that it can be undone."""

    visitor_id: int
    subject_id: int
    time: float
    samples: list[tuple[int, float]]  # The id of each new one, and when its picture was taken.
    sightings: list[int]
