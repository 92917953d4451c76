"""Routes by which an admin corrects sightings."""

from typing import Annotated, cast

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import NO_CONTENT, WRITING, json_answer, operation
from app.api.v1.sightings import SIGHTING, TIME
from app.errors import GalleryNotFound, SightingNotFound
from app.services.sightings.recorder import Occasion, source_name
from app.services.sightings.times import parse_time
from nearspan.core.domain import subject_name
from nearspan.errors import InvalidRequest, SubjectNotFound
from nearspan.schemas.sightings import Direction, Sighting, SightingChanges

router = guarded_router("Sightings", "/v1/galleries/{gallery}/sightings")
LONGEST_NOTE = 500
ERRORS = [GalleryNotFound, SightingNotFound, *WRITING]
MISSED = {"subject": "Zoë", "first_seen": "2027-01-02T17:00:00+01:00", "direction": "out", "note": "Forgot"}
SightingId = Annotated[str, Path(description="The sighting's id.", examples=[SIGHTING["id"]])]
Note = Annotated[
    str | None,
    Field(max_length=LONGEST_NOTE, pattern=r"^[^\x00]*$", description="Why. It is kept with the sighting."),
]


class MissedSighting(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{**MISSED}]})

    subject: str
    first_seen: str | float = Field(description=TIME)
    source: str = Field("correction", description="The camera or door.")
    direction: Direction | None = None
    note: Note = None


class SightingCorrection(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"subject": "Zoë"}]})

    subject: str = Field("", description="Who it really was.")
    direction: Direction | None = None
    note: Note = None


ADDED = {201: json_answer(Sighting, SIGHTING | {"score": None, "correction": "added", "note": "Forgot"})}
CHANGED = {200: json_answer(Sighting, SIGHTING | {"score": None, "correction": "changed"})}


@router.post("", **operation("admin", "Add a missed sighting", ADDED, [GalleryNotFound, SubjectNotFound, *WRITING]))
def add_sighting(call: InGallery, body: MissedSighting) -> Sighting:
    """It is in the audit trail, and its day is marked `corrected` in attendance. Repeating it adds nothing."""
    moment = parse_time("first_seen", str(body.first_seen), None)
    occasion = Occasion(source_name(body.source), moment, moment, is_live=False, direction=body.direction)
    return call.services.corrections.add(call.key, call.gallery, subject_name(body.subject), occasion, body.note)


@router.patch("/{sighting_id}", **operation("admin", "Correct a sighting", CHANGED, [*ERRORS, SubjectNotFound]))
def change_sighting(call: InGallery, sighting_id: SightingId, body: SightingCorrection) -> Sighting:
    """Give it to somebody else, or turn an In into an Out. The day is marked for both subjects."""
    if not (changes := cast(SightingChanges, body.model_dump(exclude_unset=True))):
        raise InvalidRequest("Give what is to change: subject, direction or note.")
    if "subject" in changes:
        changes["subject"] = subject_name(body.subject)
    return call.services.corrections.change(call.key, call.gallery, sighting_id, **changes)


@router.delete("/{sighting_id}", **operation("admin", "Remove a sighting", NO_CONTENT, ERRORS))
def remove_sighting(call: InGallery, sighting_id: SightingId) -> None:
    """It no longer counts, even if its answer is sent again."""
    call.services.corrections.remove(call.key, call.gallery, sighting_id)
