"""The manifest of an export, which says whose each file is. Names are data here, and never paths in the archive."""

from dataclasses import dataclass
from typing import Literal

from nearspan.domain import Kind

MANIFEST = "manifest.json"
FORMAT: Literal["nearspan-export"] = "nearspan-export"


@dataclass(frozen=True, slots=True)
class ExportedSample:
    subject: str
    filename: str | None
    digest: str  # Of the original upload, so that sending it again is still a duplicate.


@dataclass(frozen=True, slots=True)
class ExportedFile:
    """A PNG of one region, or an .npy with one vector for each of its samples."""

    path: str
    samples: list[ExportedSample]


@dataclass(frozen=True)
class Manifest:
    format: Literal["nearspan-export"]
    version: Literal[1]
    kind: Kind
    shape: tuple[int, ...]  # What the gallery holds its samples to: (height, width), (length,), or nothing yet.
    files: list[ExportedFile]
