"""Sightings and visitors. Their times are RFC 3339 text, which `datetime.fromisoformat` reads."""

from dataclasses import dataclass
from typing import Literal, TypedDict

Direction = Literal["in", "out"]


@dataclass(frozen=True)
class Sighting:
    id: str
    subject: str | None
    visitor: str | None
    source: str
    first_seen: str
    last_seen: str
    score: float | None
    direction: Direction | None = None
    display_name: str | None = None
    correction: Literal["added", "changed"] | None = None  # What an admin has done to it.
    note: str | None = None


class SightingChanges(TypedDict, total=False):
    subject: str
    direction: Direction | None
    note: str | None


@dataclass(frozen=True)
class Suggestion:
    """The member whom a visitor is likely to be, with that member's nearest sample. Compare the faces first."""

    subject: str
    display_name: str | None
    score: float
    sample_id: str


@dataclass(frozen=True)
class Visitor:
    id: str
    sighting_count: int
    first_seen: str
    last_seen: str
    pictures: list[str]
    suggestion: Suggestion | None = None
