"""How CompreFace's callers send their key and their parameters, and the errors that they expect."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from starlette.datastructures import QueryParams

from app.api import problems
from app.api.dependencies import GuardedRoute
from app.api.guard import Dialect, find_key, route_path
from app.errors import Forbidden, Unauthorized
from app.storage.keys import KeyLookup
from app.storage.records import GalleryRow, Key
from nearspan.errors import InvalidRequest

PREFIX = "/api/v1"
HOW_TO_GET_ONE = "Make one with: nearspan key create NAME --role admin --gallery GALLERY"


class MissingKey(Unauthorized):
    code = "missing_key"


class MissingParameter(InvalidRequest):
    code = "missing_parameter"


class MissingFile(InvalidRequest):
    code = "missing_file"


class WrongPredictionCount(InvalidRequest):
    code = "wrong_prediction_count"


# Each of our codes as CompreFace's status and number. Any other keeps its status.
ERRORS = {
    "forbidden": (403, 1),
    "unauthorized": (404, 10),
    "gallery_not_found": (404, 10),
    "wrong_prediction_count": (400, 12),
    "missing_key": (400, 20),
    "unsupported_format": (400, 21),
    "unreadable_image": (400, 21),
    "invalid_request": (400, 26),
    "no_face_found": (400, 28),
    "face_too_small": (400, 28),
    "blank_image": (400, 28),
    "poor_quality": (400, 28),
    "several_faces": (400, 31),
    "missing_parameter": (400, 33),
    "missing_file": (400, 34),
    "subject_not_found": (404, 42),
    "subject_exists": (400, 43),
    "sample_not_found": (404, 44),
}
UNDEFINED, SERVICE_FAILED = 0, 41
UNSET = ("", "undefined", "null", "None")  # What scripts write for an option that has no value.
# Without `limit`, the JavaScript SDK joins its options with "?", and they would become part of the subject's name.
_MISJOINED = re.compile(rb"\?(?=(?:limit|det_prob_threshold|prediction_count|face_plugins|status)=)")
_KEY_IN_PATH = re.compile(rf"{PREFIX}/static/([^/]+)/images/")


class CompreFace(Dialect):
    """A key stands for a gallery, as one of CompreFace's does for a service."""

    prefix = f"{PREFIX}/"

    async def identify(self, request: Request, lookup: KeyLookup) -> tuple[Key, str | None, GalleryRow | None]:
        in_path = _KEY_IN_PATH.match(route_path(request))
        secret = in_path[1] if in_path else request.headers.get("x-api-key", "").strip()
        if not secret:
            raise MissingKey("Send the header x-api-key, with a key that is limited to one face gallery.")
        key, _ = await find_key(lookup, secret, "")
        if key.galleries is None or len(key.galleries) != 1:
            reach = "every gallery" if key.galleries is None else f"{len(key.galleries)} galleries"
            raise _unsuitable(f"this one covers {reach}")
        key, gallery = await find_key(lookup, secret, name := key.galleries[0])
        if gallery and gallery.kind != "face":
            raise _unsuitable(f"this one's gallery is of the kind {gallery.kind}")
        return key, name, gallery

    def is_lenient(self, request: Request) -> bool:
        """Never with a deletion: without its misspelt `subject` or its missing name, it would take everybody."""
        return request.method != "DELETE" and not request.scope["path"].rstrip("/").endswith("/faces/delete")

    def normalise(self, request: Request) -> None:
        """A last slash means nothing, and neither does an option with no value."""
        scope = request.scope
        if request.method != "DELETE":
            scope["path"] = scope["path"].removesuffix("/")
        if self.is_lenient(request):
            given = QueryParams(_MISJOINED.sub(b"&", scope["query_string"])).multi_items()
            scope["query_string"] = urlencode([pair for pair in given if is_set(*pair)]).encode()

    def refusal(self, problem: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
        own = problem["status"]
        status, code = ERRORS.get(problem["code"], (own, UNDEFINED if own < 500 else SERVICE_FAILED))
        body = json.dumps({"message": problem["detail"], "code": code})
        return Response(body, status, {**problems.HEADERS.get(status, {}), **(headers or {})}, "application/json")


def is_set(name: str, value: str) -> bool:
    """Somebody may be called "None", and an empty `subject` is to be refused."""
    return value not in UNSET or name == "subject"


def _unsuitable(reason: str) -> Forbidden:
    return Forbidden(f"x-api-key must be a key that is limited to one face gallery, and {reason}. {HOW_TO_GET_ONE}")


def compreface_router(prefix: str = "") -> APIRouter:
    """CompreFace's own reference describes these routes, so ours does not."""
    return APIRouter(prefix=PREFIX + prefix, route_class=GuardedRoute, include_in_schema=False)
