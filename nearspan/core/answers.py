"""What a recognizer answers. A higher score is a better match."""

from typing import NamedTuple

from nearspan.core.labels import Name
from nearspan.errors import NearspanError


class Match(NamedTuple):
    subject: Name
    label: int
    score: float
    distance: float  # the method's own error
    sample_id: int  # of the subject's nearest sample


class Answer(NamedTuple):
    """The best subjects for one probe, best first."""

    subject: Name | None  # The first of them where its score reaches the threshold, else unknown.
    matches: list[Match]
    reason: NearspanError | None = None  # Why the probe could not be judged.


class Identification(NamedTuple):
    threshold: float
    answers: list[Answer]


class Decision(NamedTuple):
    """On a claim that a probe shows one subject. It is true where they match."""

    match: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.match
