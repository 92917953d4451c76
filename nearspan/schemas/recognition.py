"""The answers of `classify` and `verify`."""

from dataclasses import dataclass
from typing import Any, Literal

from nearspan.schemas.faces import Knuckle
from nearspan.schemas.problems import Problem


@dataclass(frozen=True)
class SubjectError:
    subject: str
    error: float


@dataclass(frozen=True)
class Explanation:
    """Pictures are PNG data URLs, and null for vectors. `errors` are the best subjects' distances, best first."""

    seen: str | None
    reconstruction: str | None
    reconstruction_kind: Literal["subject", "nom"] | None
    errors: list[SubjectError]
    knuckles: list[Knuckle] | None = None  # Of a hand.


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float
    distance: float
    sample_id: str
    display_name: str | None = None


@dataclass(frozen=True)
class Result:
    index: int
    filename: str | None
    box: list[int] | None
    subject: str | None
    candidates: list[Candidate]
    error: Problem | None
    metadata: dict[str, Any] | None = None  # The named subject's.
    explanation: Explanation | None = None
    recorded: bool = False  # Among the gallery's sightings.
    live: bool | None = None  # Null where it was not checked, or cannot be told.
    display_name: str | None = None  # The named subject's.


@dataclass(frozen=True)
class Classified:
    model: int
    threshold: float
    results: list[Result]
    false_match_rate: float | None = None  # The share of strangers who pass this threshold.


@dataclass(frozen=True)
class Verified:
    match: bool
    score: float
    threshold: float
    model: int
    box: list[int] | None
    recorded: bool = False
    live: bool | None = None  # Null where it was not checked, or cannot be told.
    error: Problem | None = None  # `not_live`, for a face that is refused. Its score is then -1000.
    display_name: str | None = None  # The subject's, where it is a match.

    def __bool__(self) -> bool:
        """So that `if client.verify(...)` opens no door by mistake."""
        return self.match


Verification = Verified  # Its name in the client's docs. The OpenAPI document has the other.
