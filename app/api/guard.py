"""The key check. It comes before the body is read, and a route that names no role is for admins."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from app.api.bodies import read_all
from app.api.context import Context
from app.domain import GALLERY_NAME, Role
from app.errors import Busy, Forbidden, Unauthorized
from app.services.galleries.catalogue import check_reach
from app.storage import galleries
from app.storage.records import Gallery, Key
from app.wiring import Services
from nearspan.domain import MIB

ROLE_FIELD = "x-role"
LARGEST_SMALL_BODY = MIB
_GALLERY_NAME = re.compile(GALLERY_NAME)


@dataclass(frozen=True, slots=True)
class Call:
    """An admitted request."""

    request: Request
    context: Context
    services: Services
    key: Key


@dataclass(frozen=True, slots=True)
class GalleryCall(Call):
    gallery: Gallery  # As it was when the request came, so with every change acknowledged before then.


async def authenticate(request: Request, gallery: str = "") -> tuple[Key, Gallery | None]:
    context: Context = request.app.state.context
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized("Send the header 'Authorization: Bearer KEY'. `nearspan key show` prints the admin key.")
    name = gallery if _GALLERY_NAME.fullmatch(gallery) else ""
    key, found = await context.services.key_lookup.find(secret.strip(), name)
    if key is None:
        raise Unauthorized("The key is wrong, or has been revoked. Ask an admin for another.")
    return key, found


async def _admit(request: Request, context: Context, role: Role) -> Call:
    name = request.path_params.get("gallery")
    key, gallery = await authenticate(request, name or "")
    request.scope["nearspan.key"] = key.id
    if not key.holds(role):
        detail = f"This needs a key with the role '{role}', and this one has '{key.role}'."
        raise Forbidden(detail, role=key.role, galleries=key.galleries)
    if name is None:
        return Call(request, context, context.services, key)
    check_reach(key, name)
    if gallery is None:
        raise galleries.missing(name[:64])
    return GalleryCall(request, context, context.services, key, gallery)


async def guarded(request: Request, role: Role, handle: Callable[[Any], Awaitable[Response]]) -> Response:
    """Hand an admitted request's `Call` or `GalleryCall` to `handle`."""
    context: Context = request.app.state.context
    context.in_flight += 1
    try:
        if context.in_flight > context.services.settings.queue_size:
            raise Busy("The server has too many requests in hand. Try again in a moment.")
        return await handle(await _admit(request, context, role))
    finally:
        context.in_flight -= 1


class GuardedRoute(APIRoute):
    @property
    def role(self) -> Role:
        return (self.openapi_extra or {}).get(ROLE_FIELD, "admin")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, takes_json = super().get_route_handler(), self.body_field is not None

        async def through_fastapi(call: Call) -> Response:
            request = call.request
            request.scope["nearspan.call"] = call
            try:
                return await handle(await _as_json(request) if takes_json else request)
            finally:
                del request.scope["nearspan.call"]  # It refers to the request, and would keep its body alive.

        return partial(guarded, role=self.role, handle=through_fastapi)


async def _as_json(request: Request) -> Request:
    """The request with a bounded body, called JSON whatever it was called: `curl -d` says that it sends a form."""
    body = await read_all(request, LARGEST_SMALL_BODY)
    others = [header for header in request.scope["headers"] if header[0] != b"content-type"]
    request.scope["headers"] = [*others, (b"content-type", b"application/json")]

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return Request(request.scope, receive)


def guarded_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, redirect_slashes=False)


async def _call(request: Request) -> Call:
    return request.scope["nearspan.call"]


async def _gallery_call(
    request: Request, gallery: Annotated[str, Path(description="The gallery's name.", examples=["staff"])]
) -> GalleryCall:
    return request.scope["nearspan.call"]


Admitted = Annotated[Call, Depends(_call)]
InGallery = Annotated[GalleryCall, Depends(_gallery_call)]
