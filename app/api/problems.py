"""Every error, the framework's own too, as an RFC 9457 problem."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from app.domain import GALLERY_NAME
from nearspan.errors import InvalidRequest, NearspanError

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 1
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
    usual = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(RETRY_AFTER_SECONDS)}}.get(status, {})
    # Not orjson: a detail may quote text that is no valid Unicode.
    return Response(json.dumps(problem), status, {**usual, **(headers or {})}, MEDIA_TYPE)


def invalid(faults: Sequence[Mapping[str, Any]]) -> InvalidRequest:
    """pydantic's findings, without the values that it would echo."""
    lines = []
    for fault in faults[:MOST_FAULTS_NAMED]:
        place = ".".join(str(part)[:64] for part in fault["loc"] if part not in ("body", "query", "path"))
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault.get("ctx", {}).get("pattern") == GALLERY_NAME:
            message = "A gallery's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -"
        if fault["type"] == "json_invalid":
            place, message = "", f"It is no valid JSON ({fault.get('ctx', {}).get('error', 'unreadable')})"
        lines.append(f"{place or 'The body'}: {message}.")
    return InvalidRequest(" ".join(lines))


def from_framework(error: HTTPException) -> Response:
    if error.status_code == HTTPStatus.BAD_REQUEST:
        return respond(InvalidRequest("The body cannot be read. Send JSON in UTF-8.").problem)
    status = HTTPStatus(error.status_code)
    detail = f"{status.description}. /docs lists the operations."
    return respond(
        {"status": status, "title": status.phrase, "code": status.name.lower(), "detail": detail}, error.headers
    )


def install(application: FastAPI) -> None:
    @application.exception_handler(NearspanError)
    async def own(_: Request, error: NearspanError) -> Response:
        return respond(error.problem)

    @application.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return respond(invalid(error.errors()).problem)
