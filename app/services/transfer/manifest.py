"""The manifest of an export, which says whose each file is. Names are data here, and never paths in the archive."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from nearspan.core.domain import Kind
from nearspan.core.recipe import Choices

MANIFEST = "manifest.json"
FORMAT: Literal["nearspan-export"] = "nearspan-export"
VERSION: Literal[3] = 3  # Version 1 lacks every field that has a default. Version 2 has only a subject's metadata.
LEFT_OUT = "An export holds no sightings, attendance, visitors, models, keys or audit trail. A backup does."


@dataclass(frozen=True, slots=True)
class ExportedSubject:
    name: str
    metadata: dict[str, Any]
    display_name: str | None = None
    expires: date | None = None
    retired: float | None = None


@dataclass(frozen=True, slots=True)
class ExportedSample:
    subject: str
    filename: str | None
    digest: str  # Of the original upload, so that sending it again is still a duplicate.
    created: float | None = None


@dataclass(frozen=True, slots=True)
class ExportedFace:
    """Where a finder saw the eyes, the nose and the corners of the mouth in a region."""

    finder: str
    landmarks: list[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class ExportedFile:
    """A PNG of one region, or an .npy with one vector for each of its samples."""

    path: str
    samples: list[ExportedSample]
    face: ExportedFace | None = None


@dataclass(frozen=True)
class Manifest:
    format: Literal["nearspan-export"]
    version: Literal[1, 2, 3]
    kind: Kind
    shape: tuple[int, ...]  # What the gallery holds its samples to: (height, width), (length,), or nothing yet.
    files: list[ExportedFile]
    subjects: list[ExportedSubject] = field(default_factory=list)
    choices: Choices = field(default_factory=Choices)  # The gallery's recipe and false match rate.
    note: str = LEFT_OUT
