"""xlsx in which times are times, and users' text stays text.

It writes the XML itself, since openpyxl takes several seconds over a month's attendance of 1,000 people.
"""

import io
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from string import ascii_uppercase
from typing import Any, NamedTuple
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from nearspan.errors import TooLarge

Cell = str | int | float | date | datetime | None
MOST_ROWS = 2**20 - 1  # Excel's, less the heading.
DAY_ZERO, DAY = datetime(1899, 12, 30), timedelta(days=1)
# What XML cannot hold is written as _x001B_, so text that looks like that needs its own underscore written so.
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN, RELATION = f"{SCHEMAS}/spreadsheetml/2006/main", f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
XLSX = f"{MEDIA_TYPES}.sheet"
TEXT, HEADING, DATE, TIME, DECIMAL = range(1, 6)  # Places in cellXfs.
STYLES = f"""<styleSheet xmlns="{MAIN}">
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>
<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="6"><xf/><xf numFmtId="49" applyNumberFormat="1"/><xf fontId="1" applyFont="1"/>
<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/>
<xf numFmtId="2" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""
FROZEN_HEADING = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'


class Sheet(NamedTuple):
    title: str
    headings: Sequence[str]  # At most 26.
    rows: Sequence[Sequence[Cell]]


def workbook(*sheets: Sheet) -> bytes:
    if any(len(sheet.rows) > MOST_ROWS for sheet in sheets):
        raise TooLarge(f"A workbook holds at most {MOST_ROWS:,} rows. Ask for a shorter period, or for CSV.")
    parts = [("worksheet", f"sheet{number}.xml", _worksheet(sheet)) for number, sheet in enumerate(sheets, 1)]
    parts.append(("styles", "styles.xml", STYLES))
    titles = "".join(f'<sheet name="{one.title}" sheetId="{n}" r:id="r{n}"/>' for n, one in enumerate(sheets, 1))
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{MEDIA_TYPES}.{kind}+xml"/>'
        for kind, name, *_ in [("sheet.main", "workbook.xml"), *parts]
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}"><sheets>{titles}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relations([(kind, name) for kind, name, _ in parts]),
        **{f"xl/{name}": xml for _, name, xml in parts},
    }
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in files.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}')
    return packed.getvalue()


def _relations(targets: Sequence[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="r{number}" Type="{RELATION}/{kind}" Target="{name}"/>'
        for number, (kind, name) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _text(value: str, style: int = TEXT) -> str:
    written = escape(UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
    return f's="{style}" t="inlineStr"><is><t xml:space="preserve">{written}</t></is>'


def _worksheet(sheet: Sheet) -> str:
    contents: dict[type, Callable[[Any], str]] = {
        str: cache(_text),
        int: "><v>{}</v>".format,
        float: f's="{DECIMAL}"><v>{{}}</v>'.format,
        date: cache(lambda day: f's="{DATE}"><v>{(day - DAY_ZERO.date()).days}</v>'),
        datetime: lambda moment: f's="{TIME}"><v>{(moment - DAY_ZERO) / DAY:.9f}</v>',
    }
    letters = ascii_uppercase[: len(sheet.headings)]
    headings = (f'<c r="{at}1" {_text(text, HEADING)}</c>' for at, text in zip(letters, sheet.headings, strict=True))
    lines = [f'<row r="1">{"".join(headings)}</row>']
    for number, row in zip(map(str, range(2, MOST_ROWS + 2)), sheet.rows, strict=False):
        cells = [
            f'<c r="{at}{number}" {contents[type(cell)](cell)}</c>'
            for at, cell in zip(letters, row, strict=True)
            if cell is not None and cell != ""
        ]
        lines.append(f'<row r="{number}">{"".join(cells)}</row>')
    return (
        f'<worksheet xmlns="{MAIN}"><dimension ref="A1:{letters[-1]}{len(lines)}"/>'
        f'<sheetViews><sheetView workbookViewId="0">{FROZEN_HEADING}</sheetView></sheetViews>'
        f'<cols><col min="1" max="{len(letters)}" width="21" customWidth="1"/></cols>'
        f"<sheetData>{''.join(lines)}</sheetData></worksheet>"
    )
