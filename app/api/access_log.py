"""The outermost layer: a request's id, its log line, its metrics, and the answer to a fault of our own."""

import logging
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import Response
from starlette.types import Message, Receive, Scope, Send

from app import logs
from app.api import problems
from nearspan.errors import NearspanError

USABLE_ID = re.compile(rb"[A-Za-z0-9_.-]{1,64}")
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
UNLOGGED = ("/healthz", "/readyz")
log = logging.getLogger("nearspan.requests")


@dataclass(slots=True)
class Observation:
    """What the dispatcher finds out about a request."""

    route: str = "other"  # The template. The path itself may hold a subject's name or a key.
    key_id: str | None = None
    private: bool = False  # No cache may keep the answer, since that could outlive an erasure.
    refusal: Callable[[Mapping[str, Any]], Response] = problems.respond


class Observed:
    def __init__(self, app: Callable[[Scope, Receive, Send, Observation], Awaitable[None]], request_log: bool) -> None:
        self._app = app
        self._request_log = request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, seen = time.perf_counter(), 0, Observation()
        method = scope["method"] if scope["method"] in METHODS else "other"
        given = dict(scope["headers"]).get(b"x-request-id")
        request_id = given.decode() if given and USABLE_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                if seen.private:
                    added.append((b"cache-control", b"no-store"))
                message["headers"] = [*message.get("headers", ()), *added]
                # Before the answer leaves, so that a scrape which follows it sees it.
                metrics = scope["app"].state.context.metrics
                metrics.count_request(method, seen.route, status, time.perf_counter() - started)
            await send(message)

        token = logs.request_id.set(request_id)
        try:
            await self._app(scope, receive, sending, seen)
        except Exception:
            log.exception("request failed")
            if not status:
                fault = NearspanError(f"The server failed unexpectedly. Its log has more, under the id {request_id}.")
                await seen.refusal(fault.problem)(scope, receive, sending)
        finally:
            if status >= 500 or (self._request_log and seen.route not in UNLOGGED):
                facts = {"method": method, "route": seen.route, "status": status, "key": seen.key_id}
                logs.write("info", "request", {**facts, "ms": round(1000 * (time.perf_counter() - started), 2)})
            logs.request_id.reset(token)
