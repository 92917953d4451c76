"""A CSV or xlsx file as rows of text, each cell as a spreadsheet shows it."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import webencodings

from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, NearspanError, TooLarge, UnsupportedFormat

LARGEST_SHEET_FILE = 32 * MIB
LARGEST_UNPACKED = 128 * MIB
MOST_ROWS, MOST_COLUMNS, MOST_SHEETS = 200_000, 256, 64
MOST_CELLS = 5_000_000  # Empty ones too: a small file can put one in the last column of every row.
LAST_ROW = 2**20  # Excel's. Formatting can leave empty rows as far as that.
DELIMITERS = ",;\t|"
XLSX_SIGNATURE, XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A format that pads with zeros, such as 0000, 000-000 or "E"0000.
_PADDING_FORMAT = re.compile(r'(?:0|"[^"0]*"|\\[^0]|[- ])*')

warnings.filterwarnings("ignore", module=r"openpyxl\.")  # About styles and extensions that it passes over.


class Row(NamedTuple):
    number: int  # As the spreadsheet counts them.
    cells: list[str]  # Up to the last that is filled.
    length: int  # With the empty ones after it.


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
    return [Sheet(None, _filled(_csv_rows(text, delimiter))) for delimiter in DELIMITERS]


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


def _csv_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    def lines() -> Iterator[str]:
        yield from io.StringIO(text, newline="")
        yield from ("\n", "\0")  # An unclosed quote swallows the rest of the file, and then this mark too.

    reader, line = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise csv.Error
            line = reader.line_num + 1
            yield cells
    except csv.Error:
        raise InvalidRequest(f'Line {line} opens a quote (") that is never closed, or is too long. Mend it.') from None


def _workbook(data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > LARGEST_UNPACKED:
            raise TooLarge(f"The workbook unpacks to over {LARGEST_UNPACKED // MIB} MiB. Save the one sheet alone.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except NearspanError:
        raise
    except Exception as error:  # A zip of anything else fails in many ways.
        raise _no_workbook() from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(sheet.title, _filled(_sheet_rows(sheet))) for sheet in visible[:MOST_SHEETS]]


def _no_workbook() -> UnsupportedFormat:
    return UnsupportedFormat("This is no xlsx workbook, or a damaged one. Save the table as .xlsx or CSV.")


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and the rows beyond it would be lost.
    try:
        for row in sheet.iter_rows(max_row=LAST_ROW):
            yield ["" if cell.value is None else _shown(cell) for cell in row]
    except Exception as error:
        raise _no_workbook() from error


def _shown(cell: Any) -> str:
    match value := cell.value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case int() | float() if value % 1 == 0 and abs(value) < 1e21:
            return _padded(str(int(value)), cell.number_format)
        case float():
            return f"{value:.15g}"
    return str(value)


def _padded(digits: str, number_format: str) -> str:
    """A staff number is often the number 42, which its cell's format shows as 0042."""
    if "00" not in number_format or not digits.isdigit() or not _PADDING_FORMAT.fullmatch(number_format):
        return digits
    first, *between = re.sub(r'["\\]', "", number_format).split("0")
    digits = digits.zfill(len(between))
    spare = len(digits) - len(between)
    return first + digits[:spare] + "".join(digit + text for digit, text in zip(digits[spare:], between, strict=True))


def _filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    count = size = 0
    for number, untrimmed in enumerate(rows, 1):
        if (size := size + len(untrimmed)) > MOST_CELLS:
            raise TooLarge(f"A table has at most {MOST_CELLS:,} cells. Delete its empty rows and columns, or split it.")
        cells = [cell.strip() for cell in untrimmed]
        while cells and not cells[-1]:
            cells.pop()
        count += bool(cells)
        if count > MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise TooLarge(f"A table has at most {MOST_ROWS:,} rows and {MOST_COLUMNS} columns. Split it.")
        if cells:
            yield Row(number, cells, len(untrimmed))
