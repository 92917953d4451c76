"""Middleware for a request's id, its log line, its metrics, and the answer to a fault of our own."""

import logging
import random
import re
import time

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.guard import dialect_of
from app.errors import problem_of
from nearspan.errors import NearspanError

USABLE_ID = re.compile(rb"[A-Za-z0-9_.-]{1,64}")
NO_SNIFFING = b"x-content-type-options", b"nosniff"
NO_CACHING = b"cache-control", b"no-store"  # A cached answer could outlive an erasure.
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
UNLOGGED = ("/healthz", "/readyz")
log = logging.getLogger("nearspan.requests")


class AccessLog:
    def __init__(self, app: ASGIApp, every_request: bool) -> None:
        self._app = app
        self._every_request = every_request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, method = time.perf_counter(), 0, scope["method"] if scope["method"] in METHODS else "other"
        given = dict(scope["headers"]).get(b"x-request-id")
        request_id = given.decode() if given and USABLE_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], message.get("headers", ())
                message["headers"] = [*own, (b"x-request-id", request_id.encode()), NO_SNIFFING]
                if NO_CACHING[0] not in dict(own):
                    message["headers"].append(NO_CACHING)
                # Before the answer leaves, so that a scrape which follows it sees it.
                metrics = scope["app"].state.context.metrics
                metrics.count_request(method, _route(scope), status, time.perf_counter() - started)
            await send(message)

        token = logs.request_id.set(request_id)
        try:
            await self._app(scope, receive, sending)
        except Exception:
            log.exception("request failed")
            if not status:
                fault = NearspanError(f"The server failed unexpectedly. Its log has more, under the id {request_id}.")
                await dialect_of(Request(scope)).refusal(problem_of(fault))(scope, receive, sending)
        finally:
            if status >= 500 or (self._every_request and _route(scope) not in UNLOGGED):
                key_id = scope.get("state", {}).get("key_id")
                facts = {"method": method, "route": _route(scope), "status": status, "key": key_id}
                logs.write("info", "request", {**facts, "ms": round(1000 * (time.perf_counter() - started), 2)})
            logs.request_id.reset(token)


def _route(scope: Scope) -> str:
    """The route's template. The path itself may hold a subject's name or a key."""
    return route.path if isinstance(route := scope.get("route"), APIRoute) else "other"
