"""What a recognizer answers. A higher score is a better match."""

from typing import NamedTuple

from nearspan.core.domain import Box
from nearspan.core.labels import Name
from nearspan.errors import NearspanError, NotLive


class Match(NamedTuple):
    subject: Name
    label: int
    score: float
    distance: float  # the method's own error
    sample_id: int  # of the subject's nearest sample


class Answer(NamedTuple):
    """The best subjects for one probe, or for one face of a photo, best first."""

    subject: Name | None  # The first of them where its score reaches the threshold, else unknown.
    matches: list[Match]
    reason: NearspanError | None = None  # Why the probe could not be judged.
    probe: int = 0  # Its place among the probes.
    box: Box | None = None  # Of the face, in the upright photo.
    live: bool | None = None  # None where it was not checked, or cannot be told.
    pictured: int | None = None  # The label of the subject, if any, whom a face that was refused as not live shows.


class Identification(NamedTuple):
    threshold: float
    answers: list[Answer]


class Decision(NamedTuple):
    """On a claim that a probe shows one subject. It is true where they match."""

    match: bool
    score: float
    threshold: float
    live: bool | None = None
    reason: NotLive | None = None  # Why it was refused. Its score is then the lowest.

    def __bool__(self) -> bool:
        return self.match


class PairDecision(NamedTuple):
    """On whether two pictures show one subject. It is true where they match."""

    match: bool
    score: float
    threshold: float
    boxes: tuple[Box | None, Box | None]  # Of the face that was used in each photo.

    def __bool__(self) -> bool:
        return self.match
