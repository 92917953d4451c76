"""A short way to one route. FastAPI's layers, routing and dependencies would take longer than matching a knuckle."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api import problems
from app.api.guard import GalleryCall, GuardedRoute, guarded
from nearspan.errors import NearspanError


class Express:
    """Sends a route's requests through the same guard to `handle`, which is to call the route's own function."""

    def __init__(self, app: ASGIApp, route: GuardedRoute, handle: Callable[[GalleryCall], Awaitable[Response]]) -> None:
        self._app, self._route, self._handle = app, route, handle

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._route
        found = scope.get("method") in (route.methods or ()) and route.path_regex.fullmatch(scope["path"])
        if not found:
            await self._app(scope, receive, send)
            return
        scope["route"], scope["path_params"] = route, found.groupdict()
        try:
            response = await guarded(Request(scope, receive), route.role, self._handle)
        except NearspanError as error:
            response = problems.respond(error.problem)
        await response(scope, receive, send)
