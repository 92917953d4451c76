"""Declaring an operation: its role, its answer with an example, and its errors."""

from collections.abc import Sequence
from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel

from app.api.problems import MEDIA_TYPE
from app.api.routes import ROLE_FIELD
from app.domain import Role
from app.errors import Busy, Forbidden, StorageFull, StorageUnavailable, TooSlow, Unauthorized
from nearspan.errors import BlankImage, InvalidRequest, NearspanError, TooLarge, UnreadableImage, UnsupportedFormat

USUAL_ERRORS = (Unauthorized, Forbidden, InvalidRequest, Busy, StorageUnavailable)
WRITING = (TooSlow, TooLarge, StorageFull)
PICTURE_ERRORS = (TooSlow, TooLarge, UnsupportedFormat, UnreadableImage, BlankImage)
Errors = Sequence[type[NearspanError]]


def answer(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Serialise the services' dataclasses directly. The tests hold them to the schema, so no request has to."""
    return Response(
        orjson.dumps(value, BaseModel.model_dump, orjson.OPT_SERIALIZE_NUMPY), status, headers, "application/json"
    )


def problems(raised: Errors) -> dict[int | str, dict[str, Any]]:
    """OpenAPI responses for these errors, by status."""
    described: dict[int | str, dict[str, Any]] = {}
    for status in sorted({error.status for error in raised}):
        group = list(dict.fromkeys(error for error in raised if error.status == status))
        example = group[0]("The file or field, the cause, and the way out.").problem
        described[status] = {
            "description": "; ".join(f"`{error.code}`: {error.title}" for error in group),
            "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}, "example": example}},
        }
    return described


def json_answer(model: Any, example: Any, description: str = "Success") -> dict[str, Any]:
    return {"model": model, "description": description, "content": {"application/json": {"example": example}}}


def file_answer(media_type: str, description: str, example: str = "(the file's bytes)") -> dict[str, Any]:
    content = {"schema": {"type": "string", "format": "binary"}, "example": example}
    # Generators of clients drop an answer whose only type they do not know.
    types = [media_type] if media_type.startswith("text/") else [media_type, "application/octet-stream"]
    return {"description": description, "content": dict.fromkeys(types, content)}


def operation(
    role: Role,
    summary: str,
    answers: dict[int, dict[str, Any]],
    raised: Errors = (),
    body: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Arguments for a route's decorator. The first of `answers` is its usual status."""
    extra: dict[str, Any] = {ROLE_FIELD: role, "security": [{"key": []}]}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    status, usual = next(iter(answers.items()))
    return {
        "summary": summary,
        "status_code": status,
        "response_model": None,
        "responses": {**answers, **problems([*raised, *USUAL_ERRORS])},
        "openapi_extra": extra,
        **({} if "model" in usual else {"response_class": Response}),
    }


NO_CONTENT = {204: {"description": "Done"}}
