"""An xlsx workbook's cells, as a spreadsheet shows them (ECMA-376, transitional or strict).

openpyxl's reader builds each row whole before it can be counted, and tells neither which rows are hidden nor which
formulas were never calculated. So the parts are streamed here, and only its knowledge of dates is used.
"""

import datetime
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from openpyxl.utils.escape import unescape

from nearspan.core.domain import MIB
from nearspan.errors import NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.rows import Row
from nearspan.files.xml_stream import XmlStream

LARGEST_UNPACKED, MOST_ELEMENTS = 128 * MIB, 12_000_000
LONGEST_FORMAT = 255  # Excel's own limit.
FIRST_ROUNDED = 10**15  # A spreadsheet keeps 15 digits of a number.
UNCALCULATED = "is a formula that was saved without its value. Open the file in a spreadsheet, and save it again."
ROUNDED = "is a number of over 15 digits, which a spreadsheet rounds. Make it text, and type it again."
TRUE = ("1", "true")
# A format that pads with zeros, such as 0000, #0000, 000-000 or "E"0000, after any colour and before any ";".
_PADDING_FORMAT = re.compile(r'(?:\[[^\]]*\])*#*((?:0|"[^"0]*"|\\[^0]|[- ])*)(?:_.)?(?:;.*)?')


class Workbook:
    def __init__(self, data: bytes) -> None:
        with _reading():
            self._zip, self._xml = zipfile.ZipFile(io.BytesIO(data)), XmlStream(MOST_ELEMENTS)
            if sum(member.file_size for member in self._zip.infolist()) > LARGEST_UNPACKED:
                raise TooLarge(f"The workbook unpacks to over {LARGEST_UNPACKED // MIB} MiB. Save the one sheet alone.")
            book = self._related("")["officeDocument"]
            parts = self._related(book)
            self._strings = [_text(string) for string in self._elements(parts.get("sharedStrings"), "si")]
            self._formats = self._number_formats(parts.get("styles"))
            self._epoch = WINDOWS_EPOCH
            self.visible_sheets: dict[str, str] = {}  # Their parts, by title.
            for element in self._elements(book, "sheet", "workbookPr"):
                if element.get("date1904") in TRUE:
                    self._epoch = MAC_EPOCH
                elif element.tag == "sheet" and element.get("state", "visible") == "visible":
                    self.visible_sheets[element.attrib["name"]] = parts[element.attrib["id"]]

    def rows(self, part: str) -> Iterator[Row]:
        number = 0
        with _reading():
            for element in self._elements(part, "row"):
                number = int(float(element.get("r", number + 1)))
                cells, faults = list[str](), dict[int, str]()
                for cell in element.iterfind("c"):
                    if column := cell.get("r", "").rstrip("0123456789"):
                        cells += [""] * (column_index_from_string(column) - 1 - len(cells))
                    text, fault = self._shown(cell)
                    if fault:
                        faults[len(cells)] = fault
                    cells.append(text)
                yield Row(number, cells, len(cells), faults, element.get("hidden") in TRUE)

    def _elements(self, part: str | None, *tags: str) -> Iterator[Element]:
        if part:
            # zipfile bounds the output of no other method, so a few bytes of bzip2 could fill the memory.
            if self._zip.getinfo(part).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with self._zip.open(part) as file:
                yield from self._xml.elements(file, tags)

    def _related(self, part: str) -> dict[str, str]:
        """The parts that one refers to, by their ids and by their types."""
        folder, name = posixpath.split(part)
        found = {}
        for link in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            found[link.attrib["Id"]] = found[posixpath.basename(link.attrib["Type"])] = target
        return found

    def _number_formats(self, part: str | None) -> dict[str, str]:
        """By the style that a cell gives."""
        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        styles = []
        for group in self._elements(part, "numFmts", "cellXfs"):
            if group.tag == "numFmts":
                codes |= {each.attrib["numFmtId"]: each.attrib["formatCode"][:LONGEST_FORMAT] for each in group}
            else:
                styles = [each.get("numFmtId", "0") for each in group]
        return {str(place): codes.get(style, "General") for place, style in enumerate(styles)}

    def _shown(self, cell: Element) -> tuple[str, str | None]:
        """A cell's text, and any fault in it."""
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if (inline := cell.find("is")) is not None:
            return _text(inline), None
        if not value:
            saved_empty = kind == "str" and value is not None
            return ("", None) if saved_empty or cell.find("f") is None else ("=", UNCALCULATED)
        match kind:
            case "s":
                return self._strings[int(value)], None
            case "b":
                return str(value in TRUE).upper(), None
            case "d":
                return value.removesuffix("Z").replace("T", " ").removesuffix(" 00:00:00"), None
            case "n":
                return self._number(float(value), self._formats.get(cell.get("s", "0"), "General"))
        return unescape(value), None

    def _number(self, value: float, number_format: str) -> tuple[str, str | None]:
        if number_format != "General" and is_date_format(number_format):
            try:
                time = from_excel(value, self._epoch, is_timedelta_format(number_format))
            except (OverflowError, ValueError):
                return "#VALUE!", None
            return str(time).removesuffix(" 00:00:00" if isinstance(time, datetime.datetime) else ""), None
        if abs(value) >= FIRST_ROUNDED:
            return f"{value:.15g}", ROUNDED
        return _padded(str(int(value)), number_format) if value.is_integer() else f"{value:.15g}", None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except NearspanError:
        raise
    except Exception as error:  # A zip of anything else fails in many ways.
        raise UnsupportedFormat(
            "This is no xlsx workbook, or a damaged one. Save the table as .xlsx or CSV."
        ) from error


def _text(string: Element) -> str:
    """Its runs, without their phonetic guides. A control character is written as `_x000D_`."""
    runs = string.findall("t") + string.findall("r/t")
    return unescape("".join(run.text or "" for run in runs)).replace("\r\n", "\n").strip()


def _padded(digits: str, number_format: str) -> str:
    """A staff number is often the number 42, which its cell's format shows as 0042."""
    found = _PADDING_FORMAT.fullmatch(number_format)
    if not found or "00" not in found[1] or not digits.isdigit():
        return digits
    first, *between = re.sub(r'["\\]', "", found[1]).split("0")
    digits = digits.zfill(len(between))
    spare = len(digits) - len(between)
    return first + digits[:spare] + "".join(digit + text for digit, text in zip(digits[spare:], between, strict=True))
