"""Reading a request's body as it streams in, and refusing it as soon as it passes a limit of size or time."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import Request
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.types import Message

from app.api.guard import Call
from app.errors import TooSlow
from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge

# A body holds one of its key's places. It has this long, and a second more for each SLOWEST_BYTES that it brings.
GRACE_SECONDS, SLOWEST_BYTES = 20, 2048
SILENT_SECONDS = 60
FRESH_SECONDS = 0.0005  # Less than a revocation takes, so a wait this short cannot have missed a whole one.
LARGEST_SMALL_BODY = MIB  # One that holds no pictures or vectors.
UTF8_MARK = b"\xef\xbb\xbf"  # Windows' editors and PowerShell start JSON files with it.


def media_type(call: Call) -> str:
    return call.request.headers.get("content-type", "").partition(";")[0].strip().lower()


def too_large(what: str, limit: int) -> TooLarge:
    return TooLarge(f"{what} is over the limit of {limit / MIB:,.4g} MiB. Send less at a time.")


def seconds_left(elapsed: float, received: int) -> float:
    """How long to wait for the next part of a body."""
    return min(GRACE_SECONDS + received / SLOWEST_BYTES - elapsed, SILENT_SECONDS)


async def chunks(call: Call, limit: int) -> AsyncIterator[bytes]:
    """The body's pieces. The key must still be good when the last has come."""
    if int(call.request.headers.get("content-length", 0)) > limit:
        raise too_large("The body", limit)
    started, received, more = time.monotonic(), 0, True
    while more:
        try:
            async with asyncio.timeout(seconds_left(time.monotonic() - started, received)):
                message = await call.request.receive()
        except TimeoutError:
            raise TooSlow(f"The body came at under {SLOWEST_BYTES} bytes a second. Send it again.") from None
        if message["type"] == "http.disconnect":
            raise InvalidRequest("The connection closed before the body was whole. Send it again.")
        chunk, more = message.get("body", b""), message.get("more_body", False)
        received += len(chunk)
        if received > limit:
            raise too_large("The body", limit)
        if not more and time.monotonic() - started > FRESH_SECONDS:
            await call.confirm()
        if chunk:
            yield chunk


async def read_all(call: Call, limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(call, limit)])


async def as_json_request(call: Call) -> Request:
    """The request with its body read, for FastAPI to take as JSON whatever it is called: `curl -d` calls it a form."""
    body = (await read_all(call, LARGEST_SMALL_BODY)).removeprefix(UTF8_MARK)
    try:
        from_json(body or b"null")  # FastAPI's parser would let half a surrogate pair through, or run out of stack.
    except ValueError as error:
        raise InvalidRequest(f"The body: It is no valid JSON in UTF-8 ({error}).") from None

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    MutableHeaders(scope=call.request.scope)["content-type"] = "application/json"
    return Request(call.request.scope, receive)


async def refuse_body(call: Call) -> None:
    """A deletion's body may be meant to narrow it, and would be ignored."""
    if (await read_all(call, LARGEST_SMALL_BODY)).strip() not in (b"", b"{}", b"null"):
        raise InvalidRequest("The body: A deletion takes none. Say what to delete in the address.")
