"""Reading CompreFace's requests: pictures as multipart or as base64, and the options beside them."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from pydantic import BaseModel, Field

from app.api.bodies import media_type
from app.api.compreface.dialect import MissingFile, is_set
from app.api.forms import Form, FormShape, read_form
from app.api.guard import Call
from app.api.json_bodies import decode_pictures, read_object
from app.api.problems import validating
from app.api.v1.probes import IN_MEMORY_BYTES, SMALL_BYTES, spool_body
from app.services.galleries.uploads import Upload
from nearspan.core.domain import Limits


class DetectorOptions(BaseModel):
    det_prob_threshold: float = Field(default=0, ge=0, le=1)


Options = TypeVar("Options", bound=DetectorOptions)


@asynccontextmanager
async def read(call: Call, options: Options, *names: str) -> AsyncIterator[tuple[list[Upload], Options]]:
    """The picture in each of these fields, and the query's options joined by any that are in the form."""
    limits, shape = call.services.settings.limits, type(options)
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        if media_type(call) == "multipart/form-data":
            fields = FormShape(names, tuple(shape.model_fields), 1, limits.picture_bytes, limits.request_bytes)
            form = await read_form(call, fields, spool)
        elif (body := await spool_body(call, limits.json_bytes, spool)).size:
            form = await call.compute(_from_json, body, names, limits)
        else:
            form = Form()
        call.large = sum(uploads[0].size for uploads in form.files.values()) > SMALL_BYTES
        if missing := [name for name in names if name not in form.files]:
            raise MissingFile(f"{missing[0]}: No picture was sent. Send it as multipart, or as base64 in JSON.")
        in_form = {name: text for name, text in form.texts.items() if is_set(name, text)}
        with validating():
            options = shape.model_validate(in_form | options.model_dump(exclude_unset=True))
        yield [form.files[name][0] for name in names], options


def _from_json(body: Upload, names: tuple[str, ...], limits: Limits) -> Form:
    fields = read_object(body.read(), limits.vector_length)
    given = [(name, fields[name]) for name in names if fields.get(name) is not None]
    uploads = decode_pictures(given, limits.picture_bytes, body.spool)
    return Form({name: [upload] for (name, _), upload in zip(given, uploads, strict=True)})
