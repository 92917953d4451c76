"""Server-sent events, within each key's limit."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from fastapi import Response
from sse_starlette import EventSourceResponse
from starlette.types import Receive, Scope, Send

from app.api.guard import Call
from app.errors import Busy

MOST_STREAMS = 64  # For one key, in one process.
STALLED_SECONDS = 60  # A reader who takes nothing for this long is dropped.
Events = AsyncIterator[dict[str, Any]]


class EventStream(Response):
    """`events` is entered before the answer begins, so an error there is an ordinary refusal."""

    media_type = "text/event-stream"

    def __init__(self, call: Call, events: AbstractAsyncContextManager[Events]) -> None:
        super().__init__()
        self._call, self._events = call, events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        streams, key_id = self._call.context.streams, self._call.key.id
        if streams[key_id] >= MOST_STREAMS:
            raise Busy(f"This key has {MOST_STREAMS} streams open. Close some, or use another key.")
        if scope["method"] == "HEAD":
            return await super().__call__(scope, receive, send)
        streams[key_id] += 1
        try:
            with suppress(TimeoutError):
                async with self._events as events:
                    await EventSourceResponse(events, sep="\n", send_timeout=STALLED_SECONDS)(scope, receive, send)
        finally:
            streams[key_id] -= 1
