"""The answers that need no gallery: `detect`, `embed` and `compare`."""

from dataclasses import dataclass, field
from typing import Literal

from nearspan.schemas.problems import Problem

ComparedKind = Literal["face", "face_crop", "knuckle"]


@dataclass(frozen=True)
class DetectedFace:
    index: int
    filename: str | None
    box: list[int] | None = None
    landmarks: list[list[float]] | None = None
    confidence: float | None = None
    warnings: list[str] = field(default_factory=list)
    error: Problem | None = None
    live: bool | None = None  # Null where it was not checked, or cannot be told.


@dataclass(frozen=True)
class EmbeddedFace(DetectedFace):
    vector: list[float] | None = None


@dataclass(frozen=True)
class Detected:
    results: list[DetectedFace]


@dataclass(frozen=True)
class Embedded:
    fingerprint: str
    results: list[EmbeddedFace]


@dataclass(frozen=True)
class Compared:
    match: bool
    score: float
    threshold: float
    boxes: list[list[int] | None]  # Of the face that was used in each photo.

    def __bool__(self) -> bool:
        return self.match
