"""The server's answers. Fields are named as in its JSON; rates run from 0 to 1, and times are Unix seconds."""

from dataclasses import dataclass, field
from typing import Any, Literal

from nearspan.client.requests import Kind, Role


@dataclass(frozen=True)
class Problem:
    status: int
    title: str
    code: str
    detail: str


@dataclass(frozen=True)
class Gallery:
    name: str
    kind: Kind
    subjects: int
    samples: int
    model: int | None
    erasure_pending: bool
    retraining_suspended: bool = False
    revision: int = 0
    keep_sightings_days: float | None = None
    keep_unknown_faces: bool = False


@dataclass(frozen=True)
class Sample:
    id: str
    filename: str | None
    created: float | None = None


@dataclass(frozen=True)
class Subject:
    name: str
    samples: list[Sample]
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SubjectSummary:
    name: str
    sample_count: int
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class EnrolledSample:
    """Where the photo had several faces, `boxes` has them all, the enrolled one first."""

    id: str
    filename: str | None
    status: Literal["enrolled", "duplicate"]
    warnings: list[str]
    warning_codes: list[str] = field(default_factory=list)
    boxes: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class Enrollment:
    subject: str
    samples: list[EnrolledSample]


@dataclass(frozen=True)
class Confusion:
    subject: str
    confused_with: str
    count: int


@dataclass(frozen=True)
class Suspect:
    sample: str
    subject: str
    looks_like: str


@dataclass(frozen=True)
class Quality:
    """What cross-validation measured, or a `note` on why it could not."""

    measured: bool = False
    note: str | None = None
    rank1: float | None = None
    rejected: float | None = None
    probes: int = 0
    near_copies: int = 0
    calibrated: bool = False
    confusions: list[Confusion] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    version: int
    recipe: dict[str, Any]
    threshold: float
    subjects: int
    samples: int
    quality: Quality
    active: bool
    automatic: bool
    damaged: bool
    created: float


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    distance: float
    sample_id: str


@dataclass(frozen=True)
class SubjectError:
    subject: str
    error: float


@dataclass(frozen=True)
class Explanation:
    """`seen` and `reconstruction` are PNG data URLs."""

    seen: str | None
    reconstruction: str | None
    reconstruction_kind: str | None
    errors: list[SubjectError]


@dataclass(frozen=True)
class Result:
    """One probe, or one face of a photo. `subject` is None where it is unknown, or has an `error`."""

    index: int
    filename: str | None
    box: list[int] | None
    subject: str | None
    candidates: list[Candidate]
    error: Problem | None
    explanation: Explanation | None = None
    metadata: dict[str, Any] | None = None  # The named subject's.
    recorded: bool = False  # Among the gallery's sightings.


@dataclass(frozen=True)
class Classification:
    model: int
    threshold: float
    results: list[Result]


@dataclass(frozen=True)
class Verification:
    """It is true exactly when it is a `match`, so that `if client.verify(...)` opens no door by mistake."""

    match: bool
    score: float
    threshold: float
    model: int
    box: list[int] | None = None
    recorded: bool = False

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class OpenSet:
    threshold: float
    false_match_rate: float
    strangers_named: float
    named_right: float
    named_wrong: float
    rejected: float


@dataclass(frozen=True)
class RecipeResult:
    recipe: dict[str, Any]
    label: str
    rank1: float
    rank1_sd: float
    rank1_by_split: list[float]
    rank1_peak: float
    peak_dims: int | None
    eer: float | None
    cmc: list[float]
    det: list[dict[str, float]]
    by_dims: list[dict[str, float]]
    confusions: list[Confusion]
    open_set: OpenSet | None


@dataclass(frozen=True)
class Evaluation:
    """`plots`, `curves`, `scores` and `comparisons` are paths for `Client.download`."""

    results: list[RecipeResult]
    plots: dict[str, str]
    curves: dict[str, str]
    scores: str
    comparisons: str | None
    subjects: int
    splits: int
    probes: int
    strangers: int
    copied_probes: int
    learned_from: dict[str, int] | None
    left_out: list[str]


@dataclass(frozen=True)
class Job:
    id: str
    type: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    gallery: str | None
    automatic: bool
    progress: float
    result: dict[str, Any] | None
    error: dict[str, Any] | None
    created: float
    finished: float | None
    request: dict[str, Any] | None = None


@dataclass(frozen=True)
class Key:
    """`key` is the secret. Only a key that was made just now has it."""

    id: str
    name: str
    role: Role
    galleries: list[str] | None
    created: float
    key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class AuditEntry:
    """`id` is the reference that a deletion returns. `erasure_pending` is None unless the entry is an erasure."""

    id: str
    time: float
    key_id: str
    key_name: str
    action: str
    gallery: str | None
    subject: str | None
    details: dict[str, Any]
    subject_id: int | None = None
    merged_into: int | None = None
    gallery_erased: bool = False
    erasure_pending: bool | None = None
