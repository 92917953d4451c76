"""Reading request bodies as they stream in, refusing one as soon as it passes a limit."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import IO, TypeVar

from fastapi import Request
from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from pydantic import BaseModel, ValidationError

from app.api.problems import invalid
from app.services.galleries.uploads import Upload, clean_filename, label
from app.storage.folder import disk_errors
from nearspan.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge

LARGEST_FIELD = 4096
SILENT_SECONDS = 60
UTF8_MARK = b"\xef\xbb\xbf"  # Windows' editors and PowerShell start JSON files with it.
Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class FormShape:
    """What a multipart body may hold."""

    file_field: str
    text_fields: tuple[str, ...]
    most_files: int
    file_bytes: int
    total_bytes: int


@dataclass
class Form:
    uploads: list[Upload] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def too_large(what: str, limit: int) -> TooLarge:
    return TooLarge(f"{what} is over the limit of {limit / MIB:,.4g} MiB. Send less at a time.")


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large("The body", limit)
    received, more = 0, True
    while more:
        try:
            # A caller who has lost their network would otherwise hold a place in the queue for ever.
            async with asyncio.timeout(SILENT_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise InvalidRequest(f"No part of the body came for {SILENT_SECONDS} s. Send it again.") from None
        if message["type"] == "http.disconnect":
            raise InvalidRequest("The connection closed before the body was whole. Send it again.")
        chunk, more = message.get("body", b""), message.get("more_body", False)
        received += len(chunk)
        if received > limit:
            raise too_large("The body", limit)
        if chunk:
            yield chunk


async def read_all(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, limit)])


def parse_json(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(body.removeprefix(UTF8_MARK))
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
        if any(fault["type"] == "too_long" for fault in faults):
            raise TooLarge(invalid(faults).detail) from None
        raise invalid(faults) from None


async def read_form(request: Request, shape: FormShape, spool: IO[bytes]) -> Form:
    """Read a multipart body. Its files go end to end into `spool`."""
    kind, options = parse_options_header(request.headers.get("content-type", ""))
    if kind != "multipart/form-data":
        raise InvalidRequest(f"Send multipart/form-data, with the file in the field `{shape.file_field}`.")
    reader = _FormReader(shape, spool)
    try:
        with PushMultipartParser(options.get("boundary", ""), max_segment_count=shape.most_files + 32) as parser:
            async for chunk in _chunks(request, shape.total_bytes):
                with disk_errors():
                    for event in parser.parse(chunk):
                        reader.take(event)
    except (MultipartError, UnicodeDecodeError) as error:
        raise InvalidRequest(f"The multipart body is malformed, or its text is not UTF-8 ({error}).") from None
    if not reader.form.uploads:
        raise InvalidRequest(f"{shape.file_field}: No file was sent. With curl, use -F {shape.file_field}=@FILE.")
    return reader.form


class _FormReader:
    def __init__(self, shape: FormShape, spool: IO[bytes]) -> None:
        self.form = Form()
        self._shape, self._spool = shape, spool
        self._name, self._filename = "", ""
        self._text = bytearray()
        self._start = self._size = 0

    def take(self, event: MultipartSegment | bytes | bytearray | None) -> None:
        if isinstance(event, MultipartSegment):
            self._begin(event)
        elif event is None:
            self._end()
        elif self._name == self._shape.file_field:
            self._size += len(event)
            if self._size > self._shape.file_bytes:
                raise too_large(label(self._filename, len(self.form.uploads)), self._shape.file_bytes)
            self._spool.write(event)
        else:
            self._text += event
            if len(self._text) > LARGEST_FIELD:
                raise InvalidRequest(f"{self._name}: The text is too long. Files go in `{self._shape.file_field}`.")

    def _begin(self, segment: MultipartSegment) -> None:
        shape = self._shape
        self._name, self._filename = segment.name or "", clean_filename(segment.filename or "")
        if self._name not in (shape.file_field, *shape.text_fields):
            known = ", ".join(f"`{name}`" for name in (*shape.text_fields, shape.file_field))
            raise InvalidRequest(f"There is no field {self._name[:64]!r}. The fields here are {known}.")
        if self._name in self.form.texts:
            raise InvalidRequest(f"{self._name}: It was given twice. Give it once.")
        if self._name == shape.file_field and len(self.form.uploads) == shape.most_files:
            raise TooLarge(f"One request takes at most {shape.most_files} in `{self._name}`. Send fewer at a time.")

    def _end(self) -> None:
        if self._name == self._shape.file_field:
            self.form.uploads.append(Upload(self._filename or None, self._spool, self._start, self._size))
            self._start, self._size = self._start + self._size, 0
        elif self._text:  # Browsers and the /docs page send the fields that were left empty too.
            self.form.texts[self._name] = self._text.decode()
            self._text = bytearray()
