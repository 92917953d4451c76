"""What a caller asks, what their key may ask, and the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.errors import Forbidden, problem_of
from app.storage.records import Key
from nearspan.core.domain import Liveness
from nearspan.errors import NearspanError
from nearspan.samples.regions import Region
from nearspan.schemas.faces import DetectedKind
from nearspan.schemas.fields import parse
from nearspan.schemas.problems import Problem

KIOSK_CANDIDATES = 5
LIVENESS_MODES = "`check` refuses a face whose `live` is false, and `require` any whose `live` is not true."


@dataclass(frozen=True, slots=True)
class Question:
    top_k: int = 5
    false_match_rate: float | None = None
    combine: bool = False
    explain: bool = False
    min_face: int | None = None
    max_faces: int | None = None
    liveness: Liveness = "off"

    def check_allowed(self, key: Key, loosest_rate: float) -> None:
        """A `recognize` key sits on a kiosk, where anybody may find it."""
        if key.holds("enroll"):
            return
        if self.top_k > KIOSK_CANDIDATES or self.explain:
            raise Forbidden(f"A recognize key gets at most {KIOSK_CANDIDATES} candidates, and no explanation.")
        if (self.false_match_rate or 0) > loosest_rate:
            raise Forbidden(f"A recognize key may not ask for a false_match_rate above the model's, {loosest_rate}.")


class FaceQuery(BaseModel):
    """Which of a photo's faces are wanted."""

    min_face: int | None = Field(None, ge=1, le=100_000, description="The smallest face, in pixels.")
    max_faces: int | None = Field(None, ge=1, le=1000, description="The most faces in a photo.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="In place of the detector's own least.")
    liveness: Liveness = Field("off", description=LIVENESS_MODES)


class DetectQuery(FaceQuery):
    kind: DetectedKind = Field("face", description="What to find. The bounds on faces apply to hands too.")
    knuckles: bool = Field(False, description="For hands: also give the cut of each knuckle.")


class Seen(NamedTuple):
    """An answer, as a sighting needs it."""

    subject_id: int | None
    score: float
    stranger: Sequence[Region] = ()  # The frames of somebody who matched no subject.
    live: bool | None = None


class Refusal(NamedTuple):
    """A face that was refused as not live, or a claim that failed."""

    cause: str
    subject_id: int | None  # Whom the face shows.
    claimed_id: int | None = None


def result_error(error: NearspanError) -> Problem:
    """An error that spoils one result, and not the whole answer."""
    return parse(Problem, problem_of(error))
