"""Multipart bodies, as browsers, curl, .NET, Java and PHP send them."""

import re
from dataclasses import dataclass, field
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from typing import IO
from urllib.parse import unquote

import webencodings
from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header

from app.api.bodies import chunks, too_large
from app.api.guard import Call, dialect_of
from app.services.galleries.uploads import Upload, clean_filename, label
from app.storage.folder import disk_errors
from nearspan.errors import InvalidRequest, TooLarge

LARGEST_TEXT = 4096
SPARE_PARTS = 32  # For the text fields, and rows that were left empty.
EMPTY_ROWS = (b"", b"string")  # What a browser and the /docs page send for a file that was not chosen.
EXTENDED_FILENAME = re.compile(r"""; *filename\*="?(?P<charset>[\w-]+)'[\w-]*'(?P<name>[^;"\s]+)""")


@dataclass(frozen=True, slots=True)
class FormShape:
    """What a body may hold. `most_files` is for each field."""

    file_fields: tuple[str, ...]
    text_fields: tuple[str, ...]
    most_files: int
    file_bytes: int
    total_bytes: int
    list_fields: tuple[str, ...] = ()  # The text fields that may be repeated.

    def unknown_field(self, name: str) -> InvalidRequest:
        known = ", ".join(f"`{name}`" for name in (*self.text_fields, *self.file_fields))
        return InvalidRequest(f"There is no field {name[:64]!r}. The fields here are {known}.")

    def too_many(self, name: str) -> TooLarge:
        return TooLarge(f"One request takes at most {self.most_files} in `{name}`. Send fewer at a time.")


@dataclass(slots=True)
class Form:
    files: dict[str, list[Upload]] = field(default_factory=dict)  # Only the fields that have any.
    texts: dict[str, str] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)

    def required(self, name: str) -> list[Upload]:
        if name not in self.files:
            raise InvalidRequest(f"{name}: No file was sent. With curl, use -F {name}=@FILE.")
        return self.files[name]


async def read_form(call: Call, shape: FormShape, spool: IO[bytes]) -> Form:
    """Read a multipart body. Its files go end to end into `spool`."""
    kind, options = parse_options_header(call.request.headers.get("content-type", ""))
    if kind != "multipart/form-data":
        raise InvalidRequest(f"Send multipart/form-data, with the file in the field `{shape.file_fields[0]}`.")
    reader = _FormReader(shape, spool, dialect_of(call.request).is_lenient(call.request))
    most_parts = shape.most_files * len(shape.file_fields) + SPARE_PARTS
    try:
        with PushMultipartParser(options.get("boundary", ""), max_segment_count=most_parts) as parser, disk_errors():
            async for chunk in chunks(call, shape.total_bytes):
                for event in parser.parse(chunk):
                    reader.take(event)
    except (MultipartError, HeaderParseError, UnicodeError, LookupError) as error:
        raise InvalidRequest(f"The multipart body is malformed, or its text is not in its charset ({error}).") from None
    return reader.form


class _FormReader:
    def __init__(self, shape: FormShape, spool: IO[bytes], ignore_unknown: bool) -> None:
        self.form = Form()
        self._shape, self._spool, self._ignore_unknown = shape, spool, ignore_unknown
        self._name, self._filename, self._charset = "", "", ""
        self._text = bytearray()
        self._start = self._size = 0

    def take(self, event: MultipartSegment | bytes | bytearray | None) -> None:
        if isinstance(event, MultipartSegment):
            self._begin(event)
        elif self._name in self._shape.file_fields:
            self._end_file() if event is None else self._add_to_file(event)
        elif self._name in self._shape.text_fields:
            self._end_text() if event is None else self._add_to_text(event)

    def _begin(self, segment: MultipartSegment) -> None:
        shape = self._shape
        self._name = (segment.name or "").partition("[")[0]  # PHP writes `files[]` or `files[0]`.
        self._filename, self._charset = clean_filename(_filename(segment)), segment.charset or "utf-8"
        if self._name not in (*shape.file_fields, *shape.text_fields) and not self._ignore_unknown:
            raise shape.unknown_field(self._name)
        if self._name in self.form.texts:
            raise InvalidRequest(f"{self._name}: It was given twice. Give it once.")

    def _add_to_file(self, data: bytes | bytearray) -> None:
        self._size += len(data)
        if self._size > self._shape.file_bytes:
            raise too_large(label(self._filename, len(self.form.files.get(self._name, ()))), self._shape.file_bytes)
        self._spool.write(data)

    def _end_file(self) -> None:
        upload = Upload(self._filename or None, self._spool, self._start, self._size)
        if not upload.filename and upload.size <= len(EMPTY_ROWS[-1]) and upload.read() in EMPTY_ROWS:
            self._spool.seek(self._start)
            self._spool.truncate()
            self._size = 0
            return
        uploads = self.form.files.setdefault(self._name, [])
        if len(uploads) == self._shape.most_files:
            raise self._shape.too_many(self._name)
        uploads.append(upload)
        self._start, self._size = self._start + self._size, 0

    def _add_to_text(self, data: bytes | bytearray) -> None:
        self._text += data
        if len(self._text) > LARGEST_TEXT:
            raise InvalidRequest(f"{self._name}: The text is too long. Files go in `{self._shape.file_fields[0]}`.")

    def _end_text(self) -> None:
        if self._text:  # Browsers and the /docs page send the fields that were left empty too.
            text = webencodings.decode(bytes(self._text), self._charset, "strict")[0]
            if self._name in self._shape.list_fields:
                self.form.lists.setdefault(self._name, []).append(text)
            else:
                self.form.texts[self._name] = text
            self._text = bytearray()


def _filename(segment: MultipartSegment) -> str:
    """.NET writes a name that is not ASCII as RFC 2047 does, and again in `filename*`, as RFC 8187 does."""
    if extended := EXTENDED_FILENAME.search(segment["Content-Disposition"]):
        return unquote(extended["name"], extended["charset"], "strict")
    plain = segment.filename or ""
    return str(make_header(decode_header(plain))) if plain.startswith("=?") else plain
