"""JSON bodies that hold pictures or vectors, read in memory that is in proportion to their size."""

import binascii
import re
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from app.api.bodies import UTF8_MARK, too_large
from app.services.galleries.uploads import Upload
from app.storage.folder import disk_errors
from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge

MOST_VECTORS = 10_000
MOST_TOKENS = 2 * MOST_VECTORS + 1024  # Each row, the comma after it, and the other fields.
LARGEST_OUTLINE = MIB  # All that is neither a row nor a string.
LONGEST_NUMBER = 64  # Characters, with the white space around it.
_TOKEN = re.compile(rb'(?P<row>\[[^\[\]{}"]*+\])|[^"\[]++|.', re.DOTALL)
_NUMERALS = b"0123456789+-.eE,[] \t\r\n"
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_DATA_URL = re.compile(r"\s*data:[^,]{0,200};base64,", re.IGNORECASE)


def read_object(data: bytes, longest_row: int) -> dict[str, Any]:
    """A JSON object, in which each list of numbers has become an array.

    A parser that is given the whole body makes an object of every number and bracket, 70 times the body's size at
    worst, and holds the interpreter while it does. So the rows are read one by one, and only what is left as a whole.
    """
    outline, rows = _without_rows(data, max(LARGEST_OUTLINE, LONGEST_NUMBER * longest_row))
    found = _parsed(outline)
    if not isinstance(found, dict):
        raise InvalidRequest("The body: It must be a JSON object.")

    def restored(value: Any, name: str) -> Any:
        is_row = isinstance(value, list) and len(value) == 1 and type(value[0]) is int
        return _numbers(rows[value[0]], name, longest_row) if is_row else value

    for name, value in found.items():
        found[name] = value = restored(value, name[:64])
        if isinstance(value, list):
            found[name] = [restored(item, f"{name[:64]}.{index}") for index, item in enumerate(value)]
    return found


def _without_rows(data: bytes, longest_token: int) -> tuple[bytes, list[bytes]]:
    """The text with `[n]` in place of its nth list of numbers, and those lists."""
    outline: list[bytes] = []
    rows: list[bytes] = []
    start, structure, in_string = len(UTF8_MARK) if data.startswith(UTF8_MARK) else 0, 0, False
    for _ in range(MOST_TOKENS):
        if start == len(data):
            return b"".join(outline), rows
        if in_string:  # As far as the next quotation mark, which ends the string unless it is escaped.
            end = data.find(b'"', start) + 1 or len(data)
            piece = data[start:end]
            in_string = piece.endswith(b'\\"') and (len(piece) - len(piece[:-1].rstrip(b"\\"))) % 2 == 0
        else:
            token = _TOKEN.match(data, start, start + longest_token)
            assert token
            piece, end, in_string = token[0], token.end(), token[0] == b'"'
            if token["row"]:
                rows.append(piece)
                piece = b"[%d]" % (len(rows) - 1)
            if (structure := structure + len(piece)) > LARGEST_OUTLINE:
                break
        outline.append(piece)
        start = end
    raise too_many_vectors()


def too_many_vectors() -> TooLarge:
    return TooLarge(f"The body has over {MOST_VECTORS:,} vectors, or a list that is far too long. Send less at a time.")


def _parsed(text: bytes) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InvalidRequest(f"The body: It is no valid JSON in UTF-8 ({error.msg}).") from None


def _numbers(row: bytes, name: str, longest: int) -> NDArray[np.float32]:
    if row.count(b",") >= longest:
        raise TooLarge(f"{name}: A vector has at most {longest:,} values. Reduce them first.")
    if row.translate(None, _NUMERALS):
        raise InvalidRequest(f"{name}: Each value must be a finite number. Check for NaN and null.")
    with np.errstate(over="ignore"):  # What overflows is refused later, as not finite.
        return np.array(_parsed(row), np.float32)


def decode_pictures(named: Sequence[tuple[str, Any]], largest: int, spool: IO[bytes]) -> list[Upload]:
    """Put pictures that are base64 or data URLs into `spool`. Each comes with the name of its field."""
    uploads = []
    with disk_errors():
        for name, text in named:
            data = _from_base64(name, text)
            if len(data) > largest:
                raise too_large(name, largest)
            uploads.append(Upload(None, spool, spool.tell(), len(data)))
            spool.write(data)
    return uploads


def _from_base64(name: str, text: Any) -> bytes:
    """Either alphabet, with or without padding and line breaks."""
    if not isinstance(text, str):
        raise InvalidRequest(f"{name}: Give a string: the picture's bytes in base64, or a data URL.")
    start = prefix.end() if (prefix := _DATA_URL.match(text)) else 0
    digits = text[start:].encode().translate(_URL_SAFE, b" \t\r\n")
    try:
        return binascii.a2b_base64(digits + b"=" * (-len(digits) % 4), strict_mode=True)
    except binascii.Error as error:
        advice = "Send the picture's bytes in base64, or a data URL that has them; a path or a link is not fetched"
        raise InvalidRequest(f"{name}: It is no valid base64 ({error}). {advice}.") from None
