"""Every error, the framework's own too, as an RFC 9457 problem."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import Response
from pydantic import ValidationError

from app.domain import GALLERY_NAME
from nearspan.errors import InvalidRequest

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}
MOST_FAULTS_NAMED = 5


def respond(problem: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    status = problem["status"]
    # Not orjson: a detail may quote text that is no valid Unicode.
    return Response(json.dumps(problem), status, {**HEADERS.get(status, {}), **(headers or {})}, MEDIA_TYPE)


def invalid(faults: Sequence[Mapping[str, Any]], skipped: int = 0) -> InvalidRequest:
    """pydantic's findings, without the values that it would echo, or the first `skipped` parts of each place."""
    lines = []
    for fault in faults[:MOST_FAULTS_NAMED]:
        place = ".".join(str(part)[:64] for part in fault["loc"][skipped:])
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault.get("ctx", {}).get("pattern") == GALLERY_NAME:
            message = "A gallery's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -"
        if fault["type"] in ("model_type", "model_attributes_type"):
            message = "Give a JSON object"
        if fault["type"] == "missing" and not place:
            message = "It is empty. Give JSON"
        lines.append(f"{place or 'The body'}: {message}.")
    return InvalidRequest(" ".join(lines))


@contextmanager
def validating() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise invalid(error.errors(include_url=False, include_input=False)) from None


def of_status(status: HTTPStatus, detail: str) -> dict[str, Any]:
    """The problem for an `HTTPException`, as when no route takes a request."""
    if detail == status.phrase:
        detail = f"{status.description}. /docs lists the operations."
    return {"status": status.value, "title": status.phrase, "code": status.name.lower(), "detail": detail}
