"""The key check, which comes before any route and any body, and what a request may do once it has passed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import problems
from app.api.context import Context
from app.domain import GALLERY_NAME
from app.errors import Unauthorized, problem_of
from app.services.galleries.catalogue import check_reach
from app.storage import galleries
from app.storage.keys import KeyLookup
from app.storage.records import GalleryRow, Key
from app.wiring import Services
from nearspan.errors import NearspanError

T = TypeVar("T")
# These hold no data.
OPEN_PATHS = re.compile(r"/|/healthz|/readyz|/openapi\.json|/(console|docs|kiosk)(/.*)?")
_GALLERY_NAME = re.compile(GALLERY_NAME)
_GALLERY_IN_PATH = re.compile(r"/v1/galleries/([^/]+)")


class Dialect:
    """How an API's callers send their key and their parameters, and how it words a refusal. This one is /v1's."""

    prefix = "/"

    async def identify(self, request: Request, lookup: KeyLookup) -> tuple[Key, str | None, GalleryRow | None]:
        """The request's key, the name of the gallery that it is about, and that gallery if it exists."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthorized("Send the header 'Authorization: Bearer KEY'. `nearspan key show` prints the admin key.")
        name = in_path[1] if (in_path := _GALLERY_IN_PATH.match(route_path(request))) else None
        key, gallery = await find_key(lookup, secret.strip(), name or "")
        return key, name, gallery

    def is_lenient(self, request: Request) -> bool:
        """Whether parameters that the route does not have are ignored."""
        return False

    def normalise(self, request: Request) -> None:
        """Rewrite the path and the query as the routes expect them."""

    def refusal(self, problem: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
        return problems.respond(problem, headers)


V1 = Dialect()


def dialect_of(request: Request) -> Dialect:
    return getattr(request.state, "dialect", V1)


def route_path(request: Request) -> str:
    """The path as routes see it: without the prefix under which a proxy serves the application."""
    return request.scope["path"].removeprefix(request.scope.get("root_path", "").rstrip("/")) or "/"


async def find_key(lookup: KeyLookup, secret: str, gallery: str) -> tuple[Key, GalleryRow | None]:
    key, found = await lookup.find(secret, gallery if _GALLERY_NAME.fullmatch(gallery) else "")
    if key is None:
        raise Unauthorized("The key is wrong, or has been revoked. Ask an admin for another.")
    return key, found


async def check_key(request: Request) -> tuple[Key, GalleryRow | None]:
    """The request's key, and the gallery that it is about. The key must reach that gallery, and it must exist."""
    key, name, gallery = await dialect_of(request).identify(request, request.app.state.context.services.key_lookup)
    request.state.key_id = key.id
    if name is not None:
        check_reach(key, name)
        if gallery is None:
            raise galleries.missing(name[:64])
    return key, gallery


@dataclass(slots=True)
class Call:
    """An admitted request."""

    request: Request
    context: Context
    key: Key
    addressed: GalleryRow | None  # As it was when the request was whole, so with every change acknowledged before then.
    large: bool = False  # Whoever reads the body says whether it is a batch.

    @property
    def services(self) -> Services:
        return self.context.services

    @property
    def gallery(self) -> GalleryRow:
        assert self.addressed, "This route is not under /v1/galleries/{gallery}."
        return self.addressed

    async def confirm(self) -> None:
        """Check the key again after a wait, in which it may have been revoked."""
        key, gallery = await check_key(self.request)
        if gallery and gallery.id != self.gallery.id:  # Another of the same name is not the one that was meant.
            raise galleries.missing(self.gallery.name or "")
        self.key, self.addressed = key, gallery

    async def compute(self, work: Callable[..., T], *arguments: object, writes: bool = False) -> T:
        """Do work that keeps a core busy, within this key's share."""
        lanes = self.context.enrolling if writes else self.context.recognising
        return await (lanes.large if self.large else lanes.small).run(self.key.id, work, *arguments)

    async def blocking(self, work: Callable[..., T], *arguments: object) -> T:
        """The same for work that mostly waits for storage."""
        return await self.context.storage.run(self.key.id, work, *arguments)

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Give the request's place back while it only waits."""
        self.context.places.release(self.key.id)
        try:
            yield
        finally:
            self.context.places.resume(self.key.id)


class KeyCheck:
    """Middleware that admits a request, as `request.state.call`. Even learning what is not there needs a key."""

    def __init__(self, app: ASGIApp, dialects: Sequence[Dialect]) -> None:
        """The first of `dialects` whose prefix fits a path speaks for it."""
        self._app, self._dialects = app, dialects

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or OPEN_PATHS.fullmatch(path := route_path(request := Request(scope, receive))):
            return await self._app(scope, receive, send)
        dialect = request.state.dialect = next((one for one in self._dialects if path.startswith(one.prefix)), V1)
        dialect.normalise(request)
        context: Context = request.app.state.context
        try:
            key, gallery = await check_key(request)
            context.places.take(key.id)
        except NearspanError as error:
            return await dialect.refusal(problem_of(error))(scope, receive, send)
        request.state.call, answering = Call(request, context, key, gallery), False

        async def sending(message: Message) -> None:
            nonlocal answering
            if not answering:  # A stream or a download keeps no place.
                answering = True
                context.places.release(key.id)
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            del request.state.call  # It holds the request, and the two would wait for the garbage collector.
            if not answering:
                context.places.release(key.id)
