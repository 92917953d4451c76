"""Declaring an operation: its role, its answer with an example, and its errors."""

from collections.abc import Sequence
from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel

from app.api.dependencies import needs
from app.api.problems import MEDIA_TYPE
from app.errors import Busy, Forbidden, StorageFull, StorageUnavailable, TooSlow, Unauthorized, problem_of, status_of
from nearspan.errors import BlankImage, InvalidRequest, NearspanError, TooLarge, UnreadableImage, UnsupportedFormat
from nearspan.schemas.keys import Role

ROLE_FIELD = "x-role"
USUAL_ERRORS = (Unauthorized, Forbidden, InvalidRequest, Busy, StorageUnavailable)
WRITING = (TooSlow, TooLarge, StorageFull)
PICTURE_ERRORS = (TooSlow, TooLarge, UnsupportedFormat, UnreadableImage, BlankImage)
Errors = Sequence[type[NearspanError]]


def answer(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """A JSON answer that has a status or headers of its own, or that holds an `orjson.Fragment`."""
    return Response(
        orjson.dumps(value, BaseModel.model_dump, orjson.OPT_SERIALIZE_NUMPY), status, headers, "application/json"
    )


def problems(raised: Errors) -> dict[int | str, dict[str, Any]]:
    """OpenAPI responses for these errors, by status."""
    described: dict[int | str, dict[str, Any]] = {}
    for status in sorted({status_of(error) for error in raised}):
        group = list(dict.fromkeys(error for error in raised if status_of(error) == status))
        example = problem_of(group[0]("The file or field, the cause, and the way out."))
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
    query: type[BaseModel] | None = None,
) -> dict[str, Any]:
    """Arguments for a route's decorator. The first of `answers` is its usual status.

    `body` and `query` describe what the route reads by itself, where FastAPI cannot see it.
    """
    extra: dict[str, Any] = {ROLE_FIELD: role, "security": [{"key": []}]}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    if query:
        schemas = query.model_json_schema()["properties"]
        extra["parameters"] = [_query_parameter(name, schema) for name, schema in schemas.items()]
    status, usual = next(iter(answers.items()))
    return {
        "summary": summary,
        "dependencies": [needs(role, query.model_fields if query else ())],
        "status_code": status,
        "response_model": usual.get("model"),
        "responses": {**answers, status: {**usual, "model": None}, **problems([*raised, *USUAL_ERRORS])},
        "openapi_extra": extra,
        **({} if "model" in usual else {"response_class": Response}),
    }


def _query_parameter(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "in": "query", "required": False, "description": schema["description"], "schema": schema}


NO_CONTENT = {204: {"description": "Done"}}
