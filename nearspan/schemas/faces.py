"""The answers that need no gallery: `detect`, `embed` and `compare`."""

from dataclasses import dataclass, field
from typing import Literal

from nearspan.core.domain import Finger, Joint
from nearspan.schemas.problems import Problem

ComparedKind = Literal["face", "face_crop", "hand", "knuckle"]
DetectedKind = Literal["face", "hand"]


@dataclass(frozen=True)
class Knuckle:
    """One cut of a hand. `picture` is a PNG data URL, with the finger pointing to the right."""

    finger: Finger
    joint: Joint
    picture: str
    similarity: float | None = None  # In an explanation: the cosine with the best subject's. A stranger's is near 0.15.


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
    side: Literal["left", "right"] | None = None  # Of a hand, in a photo that is not mirrored.
    knuckles: list[Knuckle] | None = None  # Of a hand, where they were asked for.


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
