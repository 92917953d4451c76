"""The three ways in which pictures and vectors arrive: multipart, raw bytes and JSON."""

import io
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from app.api.bodies import Form, FormShape, media_type, parse_json, read_all, read_form
from app.api.guard import GalleryCall
from app.services.galleries.uploads import Upload, check_kind
from nearspan.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge

IN_MEMORY_BYTES = 8 * MIB  # Past this, a request's files wait in a temporary file that has no name.
MOST_VECTORS = 10_000


class Vectors(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    vectors: Annotated[
        list[Annotated[list[float], Field(fail_fast=True)]],
        Field(min_length=1, max_length=MOST_VECTORS, fail_fast=True),
    ]


class SubjectVectors(Vectors):
    subject: str


Shape = TypeVar("Shape", bound=Vectors)


def sends_vectors(call: GalleryCall) -> bool:
    """Whether the body is JSON. It is refused unread if the gallery takes the other sort."""
    kind = media_type(call.request)
    # `curl -d` calls anything a form, so without a telling type the gallery decides.
    vectors = kind == "application/json" or (
        call.gallery.kind == "vector" and not kind.startswith(("multipart/", "image/"))
    )
    check_kind(call.gallery, vectors=vectors)
    return vectors


async def read_vectors(call: GalleryCall, shape: type[Shape]) -> Shape:
    limits = call.services.settings.limits
    body = parse_json(await read_all(call.request, limits.json_bytes), shape)
    if max(map(len, body.vectors)) > limits.vector_length:
        raise TooLarge(f"vectors: A vector has at most {limits.vector_length:,} values. Reduce them first.")
    return body


@asynccontextmanager
async def read_pictures(call: GalleryCall, *text_fields: str) -> AsyncIterator[Form]:
    """A multipart body or, where no text is needed beside it, one picture's bytes."""
    limits = call.services.settings.limits
    if not text_fields and media_type(call.request) != "multipart/form-data":
        data = await read_all(call.request, limits.picture_bytes)
        if not data:
            raise InvalidRequest("The body is empty. Send a picture's bytes, or multipart `files`.")
        yield Form([Upload(None, io.BytesIO(data), 0, len(data))])
        return
    shape = FormShape("files", text_fields, limits.request_files, limits.picture_bytes, limits.request_bytes)
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        yield await read_form(call.request, shape, spool)


def subject_of(form: Form) -> str:
    if "subject" not in form.texts:
        raise InvalidRequest("subject: The field is missing or empty. Give the subject's name.")
    return form.texts["subject"]


FILE: dict[str, Any] = {"type": "string", "format": "binary"}
SUBJECT: dict[str, Any] = {"type": "string", "description": "The subject's name.", "example": "Zoë"}


def multipart_body(properties: dict[str, Any], required: Sequence[str]) -> dict[str, Any]:
    return {"multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": [*required]}}}


def described_body(shape: type[Vectors], **optional: Any) -> dict[str, Any]:
    """The OpenAPI request body of a route that reads pictures or vectors itself."""
    named = {"subject": SUBJECT} if shape is SubjectVectors else {}
    files = {"type": "array", "items": FILE, "minItems": 1, "description": "Pictures. Their bytes decide their format."}
    example = {**dict.fromkeys(named, "Zoë"), "vectors": [[0.12, -0.4, 0.33]]}
    return {
        **multipart_body({**named, "files": files, **optional}, [*named, "files"]),
        "application/json": {"schema": shape.model_json_schema(), "example": example},
        **({} if named else {"application/octet-stream": {"schema": FILE}}),
    }
