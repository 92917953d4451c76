"""The one way to every route: find it, check the key, take a place, read the arguments, call it, and answer.

FastAPI describes the routes and serves the pages, but does not call the routes: its layers and its dependency solver
take longer than matching a knuckle (benchmarks/speed/plain_route.py).
"""

import inspect
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from http import HTTPStatus

from fastapi import Request, Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api import problems
from app.api.access_log import Observation
from app.api.arguments import Arguments
from app.api.context import Context
from app.api.guard import Call, Dialect, GalleryCall, permitted
from app.api.operations import answer
from app.api.routes import Route
from nearspan.errors import NearspanError


class _Target:
    """A route, ready to be matched and called."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self.pattern = compile_path(route.path)[0]
        self.is_async = inspect.iscoroutinefunction(route.endpoint)

    @cached_property
    def arguments(self) -> Arguments:
        return Arguments(self.route.endpoint, self.pattern.groupindex)

    async def answer(self, request: Request, context: Context, dialect: Dialect, call: Call | None) -> Response:
        # The open routes take no parameters, and a health probe may carry whatever defeats a cache.
        query = dialect.read_query(request.scope["query_string"], self.arguments.query_names) if call else {}
        work = partial(self.route.endpoint, **await self.arguments.read(request, call, query))
        result = await (work() if self.is_async else context.storage.run(call.key.id if call else "", work))
        if isinstance(result, Response):
            return result
        status = self.route.described.get("status_code", HTTPStatus.OK)
        return Response(status_code=status) if result is None else answer(result, status)


class Dispatcher:
    def __init__(
        self, routes: Iterable[Route], dialects: Sequence[Dialect], pages: ASGIApp, page_paths: Sequence[str]
    ) -> None:
        """The first of `dialects` whose prefix fits a path speaks for it. `pages` serves all below `page_paths`."""
        self._targets = [_Target(route) for route in routes]
        self._dialects, self._pages = dialects, pages
        self._page_prefixes = tuple(f"{path}/" for path in page_paths)

    async def __call__(self, scope: Scope, receive: Receive, send: Send, observed: Observation) -> None:
        path = scope["path"].removeprefix(scope.get("root_path", "").rstrip("/")) or "/"
        if f"{path}/".startswith(self._page_prefixes):
            await self._pages(scope, receive, send)
            return
        request, dialect = Request(scope, receive), next(d for d in self._dialects if path.startswith(d.prefix))
        observed.private, observed.refusal = True, dialect.refusal
        try:
            response = await self._answer(request, dialect.route_path(request.method, path), dialect, observed)
        except NearspanError as error:
            response = dialect.refusal(error.problem)
        await response(scope, receive, send)

    async def _answer(self, request: Request, path: str, dialect: Dialect, observed: Observation) -> Response:
        context: Context = request.app.state.context
        method = "GET" if request.method == "HEAD" else request.method
        for target in self._targets:
            if target.route.method == method and (found := target.pattern.fullmatch(path)):
                break
        else:
            # There is no keyless mode, even for learning what is not there.
            await dialect.identify(request, context.services.key_lookup)
            return self._unrouted(path, dialect)
        observed.route, role = target.route.path, target.route.role
        request.scope["path_params"] = found.groupdict()
        if role is None:
            return await target.answer(request, context, dialect, None)
        key, name, gallery = await dialect.identify(request, context.services.key_lookup)
        observed.key_id = key.id
        if gallery := permitted(role, key, name, gallery):
            call: Call = GalleryCall(request, context, dialect, role, key, gallery)
        else:
            call = Call(request, context, dialect, role, key)
        context.places.take(key.id)
        try:
            return await target.answer(request, context, dialect, call)
        finally:
            context.places.release(key.id)

    def _unrouted(self, path: str, dialect: Dialect) -> Response:
        if allowed := sorted({target.route.method for target in self._targets if target.pattern.fullmatch(path)}):
            return dialect.refusal(problems.of_status(HTTPStatus.METHOD_NOT_ALLOWED), {"Allow": ", ".join(allowed)})
        return dialect.refusal(problems.of_status(HTTPStatus.NOT_FOUND))
