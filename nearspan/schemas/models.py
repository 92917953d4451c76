"""A gallery's models, and what cross-validation says about each."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from nearspan.schemas.fields import Doc


@dataclass(frozen=True)
class NamedConfusion:
    subject: str
    confused_with: str
    count: int


@dataclass(frozen=True)
class NamedSuspect:
    sample: str
    subject: str
    looks_like: str


@dataclass(frozen=True)
class QualityReport:
    measured: bool = False
    note: str | None = None
    rank1: float | None = None
    rejected: float | None = None
    probes: int = 0
    near_copies: int = 0
    calibrated: bool = False
    confusions: list[NamedConfusion] = field(default_factory=list)
    suspects: list[NamedSuspect] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    version: int
    recipe: Annotated[dict[str, Any], Doc("Every field of the request, as resolved.")]
    threshold: Annotated[float, Doc("For the gallery as it was trained. It rises as subjects are enrolled.")]
    subjects: int
    samples: int
    quality: Annotated[QualityReport, Doc("What cross-validation measured, or a `note` on why it could not.")]
    active: bool
    automatic: Annotated[bool, Doc("The service trained it by itself, after growth or an erasure.")]
    damaged: Annotated[bool, Doc("Its file could not be read.")]
    created: float
