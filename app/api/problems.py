"""Every error, the framework's own too, as an RFC 9457 problem."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Response
from pydantic import BaseModel, ConfigDict

from app.domain import GALLERY_NAME
from nearspan.errors import InvalidRequest

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}
MOST_FAULTS_NAMED = 5


class Problem(BaseModel):
    """`code` is stable. `detail` names the file or field, the cause and the way out."""

    model_config = ConfigDict(extra="allow")

    status: int
    title: str
    code: str
    detail: str


def respond(problem: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    status = problem["status"]
    # Not orjson: a detail may quote text that is no valid Unicode.
    return Response(json.dumps(problem), status, {**HEADERS.get(status, {}), **(headers or {})}, MEDIA_TYPE)


def invalid(faults: Sequence[Mapping[str, Any]]) -> InvalidRequest:
    """pydantic's findings, without the values that it would echo."""
    lines = []
    for fault in faults[:MOST_FAULTS_NAMED]:
        place = ".".join(str(part)[:64] for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault.get("ctx", {}).get("pattern") == GALLERY_NAME:
            message = "A gallery's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -"
        if fault["type"] in ("model_type", "model_attributes_type"):
            message = "Give a JSON object"
        lines.append(f"{place or 'The body'}: {message}.")
    return InvalidRequest(" ".join(lines))


def of_status(status: HTTPStatus) -> dict[str, Any]:
    """The problem of a request that no route takes."""
    detail = f"{status.description}. /docs lists the operations."
    return {"status": status.value, "title": status.phrase, "code": status.name.lower(), "detail": detail}
