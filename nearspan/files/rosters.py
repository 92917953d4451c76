"""A roster: a table with a row for each subject, as a personnel department saves it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from nearspan.core.display_names import joined, name_headings
from nearspan.core.domain import subject_name
from nearspan.core.names import plain_spelling, skeleton
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.files.layouts import Note, RosterOutline
from nearspan.files.roster_dates import DateColumn
from nearspan.files.rows import Row, TableSize
from nearspan.files.sheets import Sheet, read_sheets

HEADER_WITHIN_ROWS = 50
DEFAULT_SUBJECT_COLUMN = "subject"
HIDDEN = "It is hidden or filtered out, so it was left out. To import it, show it and save the file again."
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")  # As pandas writes a column of numbers that has a gap.
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
_AS_FORMULA = re.compile(r'="(.*)"')  # How some exports protect leading zeros.
_TOTAL = re.compile(r"((grand|sub) ?)?totals?\b", re.IGNORECASE)


class RosterOptions(NamedTuple):
    subject_column: str | None = None
    file_column: str | None = None
    roster_encoding: str | None = None
    name_column: Sequence[str] | None = None  # Those that make up a display name, in order. Empty for none.
    expires_column: str | None = None


class Member(NamedTuple):
    row: int
    metadata: dict[str, str]
    files: str  # The cell in the file column.
    fields: dict[str, str | None]  # `display_name` and `expires`, where the roster has them.
    taken: dict[str, str]  # The cells that those come from, by heading.


@dataclass
class Roster:
    """Its members by subject, and the rows that are left out. Those are named like files: `staff.csv, row 7`."""

    filename: str
    names_files: bool
    outline: RosterOutline | None = None
    members: dict[str, Member] = field(default_factory=dict)
    failed: list[tuple[str, NearspanError]] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.filename}, row {row}"


class _Table(NamedTuple):
    title: str | None
    header: Row
    body: Iterator[Row]


def read_roster(data: bytes, filename: str, options: RosterOptions, usual_names: Sequence[str] | None = None) -> Roster:
    """The columns that the options do not name become each member's metadata, as text.

    With no `name_column`, display names come from the `usual_names` if it has those, and else by the headings.
    """
    try:
        table = _table(read_sheets(data, options.roster_encoding), options.subject_column)
        return _roster(table, filename, options, usual_names)
    except NearspanError as error:
        raise error.about(filename) from None


def _table(sheets: Sequence[Sheet], subject_column: str | None) -> _Table:
    """The one table with that column. Titles may stand above its header."""
    heads = [(sheet.title, *_head(sheet)) for sheet in sheets]
    wanted, found = subject_column or DEFAULT_SUBJECT_COLUMN, []
    for title, head, rest in heads:
        # A title may be the very name of the column, so the header is the fullest row that has it.
        if rows := [row for row in head if _places(row.cells, wanted)]:
            header = max(rows, key=_width)
            found.append(_Table(title, header, chain(head[head.index(header) + 1 :], rest)))
    if len(found) > 1 and found[0].title is not None:
        titles = _listed(str(table.title) for table in found)
        raise InvalidRequest(f"The sheets {titles} all have the column {wanted!r}. Hide or delete all but one.")
    if found:
        return max(found, key=lambda table: _width(table.header))
    if not any(head for _, head, _ in heads):
        next(chain.from_iterable(rest for _, _, rest in heads), None)  # Raises what kept them from being read.
        raise InvalidRequest("The roster is empty. Give it a header, and a row for each subject.")
    raise _no_column("subject_column", subject_column, _likely_header(head for _, head, _ in heads))


def _head(sheet: Sheet) -> tuple[list[Row], Iterator[Row]]:
    """A sheet's first rows, and the rest. A wrong delimiter can leave a quote open, so an error waits with the rest."""
    head: list[Row] = []

    def failing(error: NearspanError) -> Iterator[Row]:
        yield from ()
        raise error

    try:
        head.extend(islice(sheet.rows, HEADER_WITHIN_ROWS))
    except NearspanError as error:
        return head, failing(error)
    return head, sheet.rows


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _likely_header(heads: Iterable[list[Row]]) -> Row:
    """The first row that is about as full as the table's are."""
    head = max(heads, key=lambda rows: sum(_width(row) - 1 for row in rows) + bool(rows))
    usual = sorted(map(_width, head))[len(head) // 2]
    return next(row for row in head if _width(row) >= usual)


def _places(cells: Sequence[str], column: str) -> list[int]:
    """Where a header has this column: as it is spelt, or else in another case or with other spaces."""
    exact = [place for place, cell in enumerate(cells) if cell == column]
    return exact or [place for place, cell in enumerate(cells) if cell and skeleton(cell) == skeleton(column)]


def _place(header: Row, option: str, column: str) -> int:
    places = _places(header.cells, column)
    if not places:
        raise _no_column(option, column, header)
    if len(places) > 1:
        raise InvalidRequest(f"{len(places)} columns in row {header.number} are called {column!r}. Rename all but one.")
    return places[0]


def _no_column(option: str, column: str | None, header: Row) -> InvalidRequest:
    columns = [cell for cell in header.cells if cell]
    finding = f"There is no column {column!r}." if column else "It is not plain which column names the subjects."
    return InvalidRequest(f"{finding} Give one of these as {option}: {_listed(columns)}.", columns=columns)


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(repr(text[:60]) for text in islice(texts, 30))


def _name_places(header: Row, chosen: Sequence[str] | None, usual: Sequence[str] | None) -> list[int] | None:
    """None where nobody has chosen."""
    if chosen is None and usual is not None and all(len(_places(header.cells, column)) == 1 for column in usual):
        chosen = usual
    return None if chosen is None else [_place(header, "name_column", column) for column in chosen]


def _roster(table: _Table, filename: str, options: RosterOptions, usual_names: Sequence[str] | None) -> Roster:
    header, roster = table.header, Roster(filename, options.file_column is not None)
    subjects = _place(header, "subject_column", options.subject_column or DEFAULT_SUBJECT_COLUMN)
    files = _place(header, "file_column", options.file_column) if options.file_column else None
    expires = _place(header, "expires_column", options.expires_column) if options.expires_column else None
    names = _name_places(header, options.name_column, usual_names)
    taken = {subjects, files, expires, *(names or ())}
    fields = {place: name for place, name in _field_names(header.cells).items() if place not in taken}
    sources = {place: name for place, name in _field_names(header.cells).items() if place in taken - {subjects, files}}
    is_guess = names is None
    if names is None:  # A guess takes nothing away from the metadata, and fails no row.
        places = {heading: place for place, heading in fields.items()}
        names = [places[heading] for heading in name_headings(places)]
    if header.faults:
        raise InvalidRequest(f"A heading in row {header.number} {next(iter(header.faults.values()))}")
    body = list(table.body)
    # Each member's metadata has every heading, however short their row is.
    TableSize().add(len(body) * len(header.cells), len(body) * sum(map(len, header.cells)))
    mentioned = {plain_spelling(_text(cell).removesuffix(".0")) for cell in _column(body, subjects)}
    roster.outline = RosterOutline(list(filter(None, header.cells)), [header.cells[at] for at in names], mentioned)
    dates = DateColumn(() if expires is None else _column(body, expires))
    for row in _without_notes(body, header, subjects, roster):
        cells = [_text(cell) for cell in row.cells] + [""] * (len(header.cells) - len(row.cells))
        try:
            if len(cells) > header.length and table.title is None:
                raise InvalidRequest("It has more cells than the header. Quote any value that holds the separator.")
            for place, fault in row.faults.items():
                if place in fields or place in taken:
                    raise InvalidRequest(f"Its {header.cells[place]!r} {fault}")
            name = _subject(cells[subjects], header.cells[subjects])
            own: dict[str, str | None] = {} if expires is None else {"expires": dates.read(cells[expires])}
            with suppress(InvalidRequest) if is_guess else nullcontext():
                if shown := joined(cells[place] for place in names):
                    own["display_name"] = shown
        except InvalidRequest as error:
            roster.failed.append((roster.place(row.number), error.with_traceback(None)))
            continue
        metadata = {name: cells[place] for place, name in fields.items()}
        member = Member(
            row.number,
            metadata,
            "" if files is None else cells[files],
            own,
            {name: cells[place] for place, name in sources.items()},
        )
        first = roster.members.setdefault(name, member)
        if first[1:] != member[1:]:
            raise InvalidRequest(
                f"Rows {first.row} and {row.number} both have {name!r} as {header.cells[subjects]!r}, and differ. If "
                "they are two people, give a subject_column that tells them apart, such as a staff number. If they "
                "are one, delete a row.",
                columns=[cell for cell in header.cells if cell],
            )
    if not roster.members:
        reason = " {}: {}".format(*roster.failed[0]) if roster.failed else ""
        raise InvalidRequest(f"There is no subject below the header in row {header.number}.{reason}")
    return roster


def _column(body: Iterable[Row], place: int) -> Iterator[str]:
    return (row.cells[place] for row in body if place < len(row.cells))


def _field_names(header: Sequence[str]) -> dict[int, str]:
    """The metadata's field for each column that has a heading. A second `Phone` becomes `Phone (2)`."""
    names: dict[int, str] = {}
    for place, cell in enumerate(header):
        if cell:
            name = heading = " ".join(_text(cell).split())
            count = 1
            while name in names.values():
                name = f"{heading} ({(count := count + 1)})"
            names[place] = name
    return names


def _without_notes(body: list[Row], header: Row, subjects: int, roster: Roster) -> Iterator[Row]:
    """Leave out hidden rows, repeated headers, comments, totals, and the remarks that stand below a table."""
    end = len(body)
    while _width(header) > 1 and end > 1 and _width(body[end - 1]) == 1 and len(body[end - 1].cells) <= subjects + 1:
        end -= 1
    # A last row that holds only a subject is a member too, unless a gap or its wording sets it apart.
    remarks = next((at for at in range(end, len(body)) if _is_apart(body[at - 1], body[at], subjects)), len(body))
    for at, row in enumerate(body):
        first = next(cell for cell in row.cells if cell)
        comment = first.startswith(("# ", "//")) and row.cells[0] == first
        total = _TOTAL.match(first) and (at >= end - 1 or _width(row) < _width(header))
        if row.hidden:
            roster.warnings.append(Note(roster.place(row.number), HIDDEN))
        elif comment or total or at >= remarks:
            roster.warnings.append(Note(roster.place(row.number), f"{first[:60]!r} was taken for a remark."))
        elif row.cells != header.cells:
            yield row


def _is_apart(above: Row, row: Row, subjects: int) -> bool:
    spaces_above = above.cells[subjects].count(" ") if subjects < len(above.cells) else 0
    text = row.cells[-1]
    unlike_a_subject = ":" in text or (" " in text and not spaces_above) or not any(map(str.isalnum, text))
    return unlike_a_subject or row.number > above.number + 1


def _text(cell: str) -> str:
    if cell.startswith("=") and (found := _AS_FORMULA.fullmatch(cell)):
        cell = found[1]
    return unicodedata.normalize("NFC", cell)


def _subject(cell: str, column: str) -> str:
    if not cell:
        raise InvalidRequest(f"Its {column!r} is empty. Fill it in, or delete the row.")
    if _ROUNDED_NUMBER.fullmatch(cell) or _SPREADSHEET_ERROR.fullmatch(cell):
        raise InvalidRequest(f"The spreadsheet has turned its {column!r} into {cell}. Make it text, and type it again.")
    if found := _WHOLE_NUMBER.fullmatch(cell):
        cell = found[1]
    return subject_name(" ".join(cell.split()))
