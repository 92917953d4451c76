"""A CSV or xlsx file as rows of text, each cell as a spreadsheet shows it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import webencodings

from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge, UnsupportedFormat
from nearspan.files.rows import Row, TableSize, filled

LARGEST_SHEET_FILE = 32 * MIB
MOST_SHEETS = 64
DELIMITERS = ",;\t|"
XLSX_SIGNATURE, XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Sheet(NamedTuple):
    """The rows that are not empty. They are read as they are asked for."""

    title: str | None
    rows: Iterator[Row]


def read_sheets(data: bytes, encoding: str | None = None) -> list[Sheet]:
    """A workbook's visible sheets, or a CSV file as each usual delimiter would split it."""
    if len(data) > LARGEST_SHEET_FILE:
        raise TooLarge(f"The file is over the limit of {LARGEST_SHEET_FILE // MIB} MiB. Split it.")
    if data.startswith(XLS_SIGNATURE):
        raise UnsupportedFormat("This is an old .xls workbook, or has a password. Save it as .xlsx, without one.")
    if data.startswith(XLSX_SIGNATURE):
        return _workbook(data)
    text = _decoded(data, encoding)
    return [Sheet(None, filled(_csv_rows(text, delimiter), TableSize())) for delimiter in DELIMITERS]


def _decoded(data: bytes, encoding: str | None) -> str:
    try:
        text: str = webencodings.decode(data, encoding or "utf-8", errors="strict")[0]
    except LookupError:
        raise InvalidRequest(f"roster_encoding: {encoding!r} is unknown. Give one such as windows-1252.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidRequest(
            f"Line {line} is not in {encoding or 'UTF-8'}, so names would be garbled. Save the file as .xlsx or as "
            "CSV UTF-8, or give its encoding in roster_encoding: Excel in the West writes windows-1252.",
            undecoded_line=line,
        ) from None
    if "\0" in text:
        raise UnsupportedFormat("This is no CSV or xlsx file. Save the table as one, in UTF-8.")
    return text


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        yield from io.StringIO(text, newline="")
        yield from ("\n", "\0")  # An unclosed quote swallows the rest of the file, and then this mark too.

    reader, line = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for number, cells in enumerate(reader, 1):
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise csv.Error
            line = reader.line_num + 1
            yield Row(number, cells, len(cells), {}, False)
    except csv.Error:
        raise InvalidRequest(f'Line {line} opens a quote (") that is never closed, or is too long. Mend it.') from None


def _workbook(data: bytes) -> list[Sheet]:
    from nearspan.files.workbooks import Workbook

    book, size = Workbook(data), TableSize()
    visible = islice(book.visible_sheets.items(), MOST_SHEETS)
    return [Sheet(title, filled(book.rows(part), size)) for title, part in visible]
