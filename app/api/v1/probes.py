"""One reader for the three ways in which pictures and vectors arrive: multipart, JSON, and a picture's raw bytes."""

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import IO, Annotated, Any

import numpy as np
from fastapi import Query
from numpy.typing import NDArray

from app.api.bodies import UTF8_MARK, chunks, media_type, too_large
from app.api.forms import FormShape, read_form
from app.api.guard import Call
from app.api.json_bodies import MOST_VECTORS, decode_pictures, read_object, too_many_vectors
from app.services.galleries.uploads import Upload, check_kind
from app.storage.folder import disk_errors
from nearspan.core.domain import MIB, Limits
from nearspan.errors import InvalidRequest

IN_MEMORY_BYTES = 2 * MIB  # Past this, a request's body waits in a temporary file that has no name.
SMALL_PROBES, SMALL_BYTES = 5, MIB  # A camera's frame, or a few to combine. More is a batch.


@dataclass(slots=True)
class SentBody:
    """A request's pictures, or else its vectors, and its text fields."""

    uploads: Sequence[Upload] = ()
    vectors: Sequence[NDArray[np.float32]] = ()
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def probes(self) -> Sequence[Any]:
        return self.uploads or self.vectors

    def text(self, name: str, in_query: str | None) -> str | None:
        """A field that may be in the query instead, as it must be beside raw bytes."""
        if in_query and self.texts.setdefault(name, in_query) != in_query:
            raise InvalidRequest(f"{name}: The query and the body disagree. Give it once.")
        return self.texts.get(name)

    def subject(self, in_query: str | None) -> str:
        if (name := self.text("subject", in_query)) is None:
            raise InvalidRequest("subject: It is missing or empty. Give it as a field, or as ?subject= with raw bytes.")
        return name


@asynccontextmanager
async def read(call: Call, *text_fields: str) -> AsyncIterator[SentBody]:
    """What was sent: vectors for a `vector` gallery, and otherwise at least one picture."""
    limits, kind = call.services.settings.limits, media_type(call)
    shape = FormShape(("files",), text_fields, limits.request_files, limits.picture_bytes, limits.request_bytes)
    gallery = call.addressed
    if gallery and kind.startswith(("multipart/", "image/")):
        check_kind(gallery, vectors=False)
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        if kind == "multipart/form-data":
            form = await read_form(call, shape, spool)
            sent = SentBody(form.required("files"), texts=form.texts)
        else:
            is_json = kind == "application/json" or bool(gallery and gallery.kind == "vector")
            sent = await _read_whole(call, shape, spool, is_json)
        if gallery:
            check_kind(gallery, vectors=bool(sent.vectors))
        elif sent.vectors:
            raise InvalidRequest("This route takes pictures. Send `files` or `images`, not vectors.")
        call.large = len(sent.probes) > SMALL_PROBES or spool.tell() > SMALL_BYTES
        yield sent


async def spool_body(call: Call, limit: int, spool: IO[bytes]) -> Upload:
    with disk_errors():
        async for chunk in chunks(call, limit):
            spool.write(chunk)
    call.large = spool.tell() > SMALL_BYTES
    return Upload(None, spool, 0, spool.tell())


async def _read_whole(call: Call, shape: FormShape, spool: IO[bytes], is_json: bool) -> SentBody:
    limits = call.services.settings.limits
    body = await spool_body(call, limits.json_bytes if is_json else limits.picture_bytes, spool)
    if not body.size:
        raise InvalidRequest("The body is empty. Send multipart `files`, JSON, or a picture's bytes.")
    # `curl -d` calls anything a form, and no picture starts with a brace.
    if not (is_json or Upload(None, spool, 0, len(UTF8_MARK) + 1).read().removeprefix(UTF8_MARK).startswith(b"{")):
        spool.seek(body.size)
        return SentBody([body])
    if body.size > limits.json_bytes:
        raise too_large("The body", limits.json_bytes)
    return await call.compute(_from_json, body, shape, limits) if call.large else _from_json(body, shape, limits)


def _from_json(body: Upload, shape: FormShape, limits: Limits) -> SentBody:
    fields = read_object(body.read(), limits.vector_length)
    images, vectors = fields.pop("images", None), fields.pop("vectors", None)
    if unknown := [name for name in fields if name not in shape.text_fields]:
        raise FormShape(("images", "vectors"), shape.text_fields, 0, 0, 0).unknown_field(unknown[0])
    texts = {name: _as_text(name, value) for name, value in fields.items() if value is not None}
    if (images is None) == (vectors is None):
        raise InvalidRequest('Send either "images": [...], each base64 or a data URL, or "vectors": [[...], ...].')
    if vectors is not None:
        if not isinstance(vectors, list) or not all(isinstance(vector, np.ndarray) for vector in vectors):
            raise InvalidRequest("vectors: Give a list of one or more vectors, each a list of numbers: [[0.1, 0.2]].")
        if len(vectors) > MOST_VECTORS:
            raise too_many_vectors()
        return SentBody(vectors=vectors, texts=texts)
    if not isinstance(images, list):
        raise InvalidRequest("images: Give a list of one or more strings, each base64 or a data URL.")
    if len(images) > shape.most_files:
        raise shape.too_many("images")
    named = [(f"images.{index}", text) for index, text in enumerate(images)]
    return SentBody(decode_pictures(named, shape.file_bytes, body.spool), texts=texts)


def _as_text(name: str, value: Any) -> str:
    """As a form would have it. A rate may be a number, and a box a list, as it is in an answer."""
    if name.endswith("_rate") and isinstance(value, int | float):
        return str(value)
    if name.endswith("box") and isinstance(value, np.ndarray):
        return ",".join(f"{number:.9g}" for number in value.tolist())
    if not isinstance(value, str):
        raise InvalidRequest(f"{name}: Give a string.")
    return value


FILE: dict[str, Any] = {"type": "string", "format": "binary"}
SUBJECT: dict[str, Any] = {"type": "string", "description": "The subject's name.", "example": "Zoë"}
# A form's field beside a picture's raw bytes. On the /docs page it would be a second box for the same thing.
InQuery = Annotated[str | None, Query(include_in_schema=False)]
_FILES = {"type": "array", "items": FILE, "minItems": 1, "description": "Pictures. Their bytes decide their format."}
_IMAGES = {"type": "array", "items": {"type": "string"}, "description": "Pictures, each base64 or a data URL."}
_VECTORS = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}, "maxItems": MOST_VECTORS}


def multipart_body(properties: dict[str, Any], required: Sequence[str]) -> dict[str, Any]:
    return {"multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": [*required]}}}


def described_body(*, vectors: bool = False, **texts: Any) -> dict[str, Any]:
    """The OpenAPI request body of a route that calls `read`."""
    required = [name for name in texts if name == "subject"]
    properties = {**texts, "images": _IMAGES, **({"vectors": _VECTORS} if vectors else {})}
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    example = {"vectors": [[0.12, -0.4, 0.33]]} if vectors else {"images": ["data:image/jpeg;base64,/9j/4AAQ…"]}
    return {
        **multipart_body({**texts, "files": _FILES}, [*required, "files"]),
        "application/json": {"schema": schema, "example": {**dict.fromkeys(required, "Zoë"), **example}},
        "application/octet-stream": {"schema": FILE},
    }
