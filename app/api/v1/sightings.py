"""Routes that read sightings, and the query parameters that record them."""

import asyncio
import json
import time
from contextlib import nullcontext, suppress
from dataclasses import asdict
from datetime import UTC
from typing import Annotated

from fastapi import Depends, Header, Query, Response
from pydantic import BaseModel, Field

from app.api.dependencies import InGallery, guarded_router
from app.api.guard import Call
from app.api.operations import file_answer, operation
from app.api.v1.event_streams import Events, EventStream
from app.api.v1.pages import Page, Paged, bad_cursor, page_answer
from app.domain import zone_named
from app.errors import GalleryNotFound
from app.services.sightings.history import Period
from app.services.sightings.recorder import Occasion, source_name
from app.services.sightings.times import parse_time
from app.storage.records import number_in
from app.storage.sightings import LONGEST_SECONDS
from nearspan.core.domain import subject_name
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.schemas.sightings import Direction, Sighting

router = guarded_router("Sightings", "/v1/galleries/{gallery}")
POLL_SECONDS = 0.2
EVENTS_AT_A_TIME = 200
VISITOR_ID = "3fa9c1d2e4b5-1798878312004211"
SIGHTING = {
    "id": "3fa9c1d2e4b5-1798878600214377",
    "subject": "Zoë",
    "visitor": None,
    "source": "door",
    "first_seen": "2027-01-02T08:30:00.000Z",
    "last_seen": "2027-01-02T08:30:02.400Z",
    "score": 9.3,
    "direction": "in",
    "display_name": "Zoë Adler",
    "correction": None,
    "note": None,
}
TIME = "RFC 3339, or seconds since 1970."


class SourceQuery(BaseModel):
    source: str | None = Field(None, description="The camera or door. With it, a gallery that keeps sightings does.")
    first_seen: str | None = Field(None, description=f"When the probes were taken, if not just now. {TIME}")
    last_seen: str | None = Field(None, description="When the last of them was. By default, `first_seen`.")
    direction: Direction | None = Field(None, description="Which way they went. Attendance counts hours by it.")
    continued: bool = Field(False, description="It lengthens a passage that has been asked about, and is no event.")

    def occasion(self) -> Occasion | None:
        if self.source is None:
            if self.first_seen or self.last_seen or self.direction or self.continued:
                raise InvalidRequest("first_seen, last_seen, direction and continued need a `source`. Add it.")
            return None
        source, given = source_name(self.source), (("first_seen", self.first_seen), ("last_seen", self.last_seen))
        if not (times := [parse_time(field, text, None) for field, text in given if text is not None]):
            now = round(time.time(), 3)
            return Occasion(source, now, now, is_live=True, direction=self.direction, continued=self.continued)
        if not 0 <= times[-1] - times[0] <= LONGEST_SECONDS:
            raise InvalidRequest("last_seen: It must be no earlier than first_seen, and at most a day later.")
        return Occasion(source, times[0], times[-1], is_live=False, direction=self.direction, continued=self.continued)


Since = Annotated[str | None, Query(description=f"From this date or time on. {TIME}")]
Until = Annotated[str | None, Query(description="Before this time, or up to the end of this date.")]
Timezone = Annotated[str, Query(description="For dates, and times with no offset: Europe/Berlin, say.")]


async def _period(since: Since = None, until: Until = None, timezone: Timezone = "") -> Period:
    zone = zone_named(timezone) if timezone else UTC
    start = parse_time("since", since, zone) if since else None
    return Period(zone, start, parse_time("until", until, zone, end=True) if until else None)


During = Annotated[Period, Depends(_period)]


@router.get("/sightings", **operation("enroll", "List sightings", page_answer(Sighting, SIGHTING), [GalleryNotFound]))
def list_sightings(
    call: InGallery,
    paging: Paged,
    period: During,
    subject: Annotated[str | None, Query(description="A subject's name.")] = None,
    visitor: Annotated[str | None, Query(description="A visitor's id.")] = None,
    source: Annotated[str | None, Query(description="A camera's or door's name.")] = None,
) -> Page[Sighting]:
    """Those that reach into the period, newest first. It holds every answer that was given before it was asked."""
    wanted = subject_name(subject) if subject else None, visitor or None, source_name(source) if source else None
    found = call.services.sightings.page(call.gallery, period, wanted, _place(paging.after), paging.fetch)
    return paging.answer(found, lambda sighting: f"{sighting.first_seen} {sighting.id}")


def _place(cursor: str) -> tuple[float, int] | None:
    if not cursor:
        return None
    first_seen, _, sighting_id = cursor.partition(" ")
    with suppress(InvalidRequest):
        if (number := number_in(sighting_id)) is not None:
            return parse_time("cursor", first_seen, None), number
    raise bad_cursor()


EVENTS = {200: file_answer("text/event-stream", "Server-sent events", "id: …\nevent: sighting\ndata: {…}\n\n")}


@router.get("/sightings/stream", **operation("enroll", "Follow new sightings", EVENTS, [GalleryNotFound]))
def stream_sightings(
    call: InGallery,
    last_event_id: Annotated[str, Header(description="The last id received, or 0 for all that are kept.")] = "",
) -> Response:
    """One event for each new sighting, as it is when the event is sent. It ends when the key is revoked.

    It opens with an `id` alone, so that a reader who is cut off before the first event can resume too.
    """
    if not last_event_id:
        after = call.services.sightings.latest(call.gallery)
    elif last_event_id == "0" or number_in(last_event_id) is not None:
        received = call.gallery.number_in(last_event_id) or 0  # All are new, if its gallery was erased and made again.
        after = call.services.sightings.resume_after(call.gallery, received)
    else:
        raise InvalidRequest("Last-Event-ID: Give the id of the last event received, or 0 for all that are kept.")
    return EventStream(call, nullcontext(_events(call, after)))


async def _events(call: Call, after: int) -> Events:
    """Workers and replicas share only the catalogue, where one lookup gives the key and the latest number."""
    yield {"id": call.gallery.public_id(after)}
    with suppress(NearspanError):  # Whatever it is, the reader learns of it on connecting again.
        while True:
            await call.confirm()
            if call.gallery.last_sighting <= after:
                await asyncio.sleep(POLL_SECONDS)
                continue
            found, after = await call.blocking(call.services.sightings.following, call.gallery, after, EVENTS_AT_A_TIME)
            for sighting in found:
                # In ASCII, since some readers take a name's U+2028 for the end of a line.
                yield {"id": sighting.id, "event": "sighting", "data": json.dumps(asdict(sighting))}
