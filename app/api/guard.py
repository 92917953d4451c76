"""The key check, which comes before the body is read, and what a request may do once it has passed."""

import re
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Path, Request, Response

from app.api import problems, queries
from app.api.context import Context
from app.api.routes import Router
from app.domain import GALLERY_NAME, Role
from app.errors import Forbidden, Unauthorized
from app.services.galleries.catalogue import check_reach
from app.storage import galleries
from app.storage.keys import KeyLookup
from app.storage.records import Gallery, Key
from app.wiring import Services

T = TypeVar("T")
FRESH_SECONDS = 0.0005  # Less than a revocation takes, so a check this young cannot have missed a whole one.
_GALLERY_NAME = re.compile(GALLERY_NAME)


class Dialect:
    """How an API's callers send their key and their parameters, and how it words a refusal. This one is /v1's."""

    prefix = "/"
    ignores_unknown_parameters = False

    async def identify(self, request: Request, lookup: KeyLookup) -> tuple[Key, str | None, Gallery | None]:
        """The request's key, the name of the gallery that it is about, and that gallery if it exists."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthorized("Send the header 'Authorization: Bearer KEY'. `nearspan key show` prints the admin key.")
        name = request.path_params.get("gallery")
        key, gallery = await find_key(lookup, secret.strip(), name or "")
        return key, name, gallery

    def route_path(self, method: str, path: str) -> str:
        return path

    def read_query(self, query_string: bytes, known: Collection[str]) -> dict[str, str]:
        return queries.read_query(query_string, known, self.ignores_unknown_parameters)

    def refusal(self, problem: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
        return problems.respond(problem, headers)


async def find_key(lookup: KeyLookup, secret: str, gallery: str) -> tuple[Key, Gallery | None]:
    key, found = await lookup.find(secret, gallery if _GALLERY_NAME.fullmatch(gallery) else "")
    if key is None:
        raise Unauthorized("The key is wrong, or has been revoked. Ask an admin for another.")
    return key, found


def permitted(role: Role, key: Key, name: str | None, gallery: Gallery | None) -> Gallery | None:
    """The gallery of a request that the key may make."""
    if not key.holds(role):
        detail = f"This needs a key with the role '{role}', and this one has '{key.role}'."
        raise Forbidden(detail, role=key.role, galleries=key.galleries)
    if name is not None:
        check_reach(key, name)
        if gallery is None:
            raise galleries.missing(name[:64])
    return gallery


@dataclass(slots=True)
class Call:
    """An admitted request."""

    request: Request
    context: Context
    dialect: Dialect
    role: Role
    key: Key
    large: bool = field(default=False, kw_only=True)  # Whoever reads the body says whether it is a batch.
    _checked: float = field(default_factory=time.monotonic, init=False)

    @property
    def services(self) -> Services:
        return self.context.services

    async def confirm(self) -> None:
        """Check the key again after a wait, in which it may have been revoked."""
        if time.monotonic() - self._checked > FRESH_SECONDS:
            key, name, gallery = await self.dialect.identify(self.request, self.services.key_lookup)
            self._update(key, permitted(self.role, key, name, gallery))
            self._checked = time.monotonic()

    def _update(self, key: Key, gallery: Gallery | None) -> None:
        self.key = key

    async def compute(
        self, work: Callable[..., T], *arguments: object, writes: bool = False, sort: Hashable = None
    ) -> T:
        """Do work that keeps a core busy, within this key's share. All work of one `sort` must take about as long."""
        lanes = self.context.enrolling if writes else self.context.recognising
        return await self.context.pacer.run(
            sort, lanes.large if self.large else lanes.small, self.key.id, work, *arguments
        )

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


@dataclass(slots=True)
class GalleryCall(Call):
    gallery: Gallery  # As it was when the request was whole, so with every change acknowledged before then.

    def _update(self, key: Key, gallery: Gallery | None) -> None:
        if gallery is None or gallery.id != self.gallery.id:  # Another of the same name is not the one that was meant.
            raise galleries.missing(self.gallery.name or "")
        self.key, self.gallery = key, gallery


def guarded_router(tag: str, prefix: str = "") -> Router:
    return Router(tag, prefix)


# The dispatcher supplies a route's call. These two tell FastAPI which parameters go with it, for the OpenAPI page.
def _no_parameters() -> None: ...


def _gallery_parameter(
    gallery: Annotated[str, Path(description="The gallery's name.", examples=["staff"])],
) -> None: ...


Admitted = Annotated[Call, Depends(_no_parameters)]
InGallery = Annotated[GalleryCall, Depends(_gallery_parameter)]
InKeysGallery = Annotated[GalleryCall, Depends(_no_parameters)]  # Where the dialect finds the gallery by the key.
