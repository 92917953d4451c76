"""The outermost layer: a request's id, its log line, its metrics, and the answer to a fault of our own."""

import logging
import random
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api import problems
from nearspan.errors import NearspanError

USABLE_ID = re.compile(rb"[A-Za-z0-9_.-]{1,64}")
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
UNLOGGED = ("/healthz", "/readyz")
log = logging.getLogger("nearspan.requests")


class Observed:
    def __init__(self, app: ASGIApp, request_log: bool) -> None:
        self._app = app
        self._request_log = request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        given = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
        request_id = given.decode() if USABLE_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
        added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
        if scope["path"].startswith("/v1/"):
            added.append((b"cache-control", b"no-store"))  # No cache may outlive an erasure.

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *added]
                # Before the answer leaves, so that a scrape which follows it sees it.
                metrics = scope["app"].state.context.metrics
                metrics.count_request(_method(scope), _route(scope), status, time.perf_counter() - started)
            await send(message)

        token = logs.request_id.set(request_id)
        try:
            await self._app(scope, receive, sending)
        except Exception:
            log.exception("request failed")
            if not status:
                fault = NearspanError(f"The server failed unexpectedly. Its log has more, under the id {request_id}.")
                await problems.respond(fault.problem)(scope, receive, sending)
        finally:
            route = _route(scope)
            if status >= 500 or (self._request_log and route not in UNLOGGED):
                facts = {"method": _method(scope), "route": route, "status": status, "key": scope.get("nearspan.key")}
                logs.write("info", "request", {**facts, "ms": round(1000 * (time.perf_counter() - started), 2)})
            logs.request_id.reset(token)


def _route(scope: Scope) -> str:
    """The template. The path itself may hold a subject's name."""
    return getattr(scope.get("route"), "path", None) or "other"


def _method(scope: Scope) -> str:
    return scope["method"] if scope["method"] in METHODS else "other"
