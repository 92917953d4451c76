"""The words that every layer shares: kinds, names, boxes and limits."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nearspan.errors import InvalidRequest

Kind = Literal["face", "face_crop", "hand", "knuckle", "image", "vector"]
Finger = Literal["index", "middle", "ring", "little"]
Joint = Literal["base", "middle"]
Liveness = Literal["off", "check", "require"]  # Refuse no face, a picture of one, or any that is not seen to be live.
SubjectFrom = Literal["top", "leaf", "path", "filename", "stem", "prefix"]

LONGEST_SUBJECT_NAME = 200
MIB = 2**20


class Box(NamedTuple):
    """A rectangle in the upright picture, in pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Confusion:
    """How often one subject's probes were taken for another's."""

    subject: int
    confused_with: int
    count: int


class Caution(NamedTuple):
    """A warning about a sample that was enrolled all the same."""

    code: str
    detail: str


@dataclass(frozen=True)
class Limits:
    """How much one picture, request or archive may hold."""

    picture_bytes: int = 32 * MIB
    picture_pixels: int = 120_000_000
    request_files: int = 256
    request_faces: int = 2000  # To be recognised. Each keeps its pixels until the answer is recorded.
    request_bytes: int = 2048 * MIB
    json_bytes: int = 64 * MIB
    vector_length: int = 16_384
    archive_bytes: int = 4096 * MIB
    archive_entries: int = 500_000
    archive_expanded_bytes: int = 16_384 * MIB


def subject_name(text: str) -> str:
    """Trim and NFC-normalise a subject's name, or say why it is none."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 1 <= len(name) <= LONGEST_SUBJECT_NAME:
        raise InvalidRequest(f"A subject's name has 1 to {LONGEST_SUBJECT_NAME} characters; this one has {len(name)}.")
    if "/" in name or name in (".", ".."):
        raise InvalidRequest("A subject's name cannot hold '/', or be '.' or '..'. Choose another.")
    if not name.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InvalidRequest("A subject's name cannot hold control characters or broken Unicode. Remove them.")
    return name
