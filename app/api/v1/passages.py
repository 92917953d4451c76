"""The stream of passages."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

from fastapi import Response

from app.api.dependencies import InGallery, guarded_router
from app.api.guard import Call
from app.api.operations import file_answer, operation
from app.api.v1.event_streams import Events, EventStream
from app.errors import GalleryNotFound
from app.services.passages import Waiting, is_fresh
from app.storage.records import new_id
from nearspan.errors import NearspanError

router = guarded_router("Sightings", "/v1/galleries/{gallery}")
TICK_SECONDS = 2.0
EVENTS = {200: file_answer("text/event-stream", "Server-sent events", "id: …\nevent: passage\ndata: {…}\n\n")}


@router.get("/passages/stream", **operation("enroll", "Follow passages", EVENTS, [GalleryNotFound]))
async def stream_passages(call: InGallery) -> Response:
    """One event for each answer that names a `source`, as it is given, whether or not the gallery keeps sightings.

    Its data has `id`, `subject` (null for a stranger), `display_name`, `source`, `direction`, `time`, `score` and
    `live`. It never replays. A face that is refused as `not_live`, a `continued` passage and one that is over ten
    seconds old are no events. The stream opens with an `id` alone, and sends another after two idle seconds. The first
    14 digits of every id are the server's time, in microseconds, in hexadecimal.
    """
    return EventStream(call, _following(call))


@asynccontextmanager
async def _following(call: Call) -> AsyncIterator[Events]:
    async with call.services.passages.follow(call.gallery) as waiting:
        yield _events(call, waiting)


async def _events(call: Call, waiting: Waiting) -> Events:
    """The key is checked before each event. Where one may have been missed, the stream ends."""
    yield {"id": new_id()}
    with suppress(NearspanError):  # Whatever it is, the reader learns of it on connecting again.
        while True:
            try:
                async with asyncio.timeout(TICK_SECONDS):
                    message = await waiting.get()
            except TimeoutError:
                await call.confirm()
                yield {"id": new_id()}
                continue
            if message is None:
                return
            passage, _ = await asyncio.gather(call.services.passages.passage(message), call.confirm())
            if passage and is_fresh(message.time):
                # In ASCII, since some readers take a name's U+2028 for the end of a line.
                yield {"id": passage.id, "event": "passage", "data": json.dumps(asdict(passage))}
