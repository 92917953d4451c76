import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import status_of
from nearspan.errors import InvalidRequest, NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.entries import Entry
from nearspan.files.roster_layouts import plan_files
from nearspan.files.rosters import RosterOptions, read_roster
from tests.support.pictures import zipped

CLEAN = "Staff no.,Name,Team\n0042,Zoë Adler,Sales\n0043,John Smith,\n0107,John Smith,Stores\n"
MEMBERS = {
    "0042": {"Name": "Zoë Adler", "Team": "Sales"},
    "0043": {"Name": "John Smith", "Team": ""},
    "0107": {"Name": "John Smith", "Team": "Stores"},
}


def roster(data, subject_column="Staff no.", **options):
    data = data.encode() if isinstance(data, str) else data
    return read_roster(data, "staff", RosterOptions(subject_column, **options))


def members(*arguments, **options):
    return {name: member.metadata for name, member in roster(*arguments, **options).members.items()}


def workbook(*sheets, number_format="0000"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = number_format
    book.save(file)
    return file.getvalue()


ROWS = [["Staff no.", "Name", "Team"], [42, "Zoë Adler", "Sales"], [43, "John Smith"], ["0107", "John Smith", "Stores"]]
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "a title": "Staff no.\nAcme, Inc; March,,\n\n" + CLEAN,
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,\n\n"),
    "another case": CLEAN.replace("Staff no.", "STAFF  NO"),
    "spaces and quotes": CLEAN.replace(",", " , ").replace("Zoë Adler ", '"Zoë Adler"').replace("0042 ", '="0042"'),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "a column with no heading": CLEAN.replace("Team", "Team,").replace("Stores", "Stores,ask Jo"),
    "numbers with a point": CLEAN.replace("0043", "0043.0"),
    "a code fence": f"```\n{CLEAN}```\n",
    "twice over": CLEAN * 2,
    "a footer": CLEAN + "Total,3,\n\nPrinted on 1 March\n",
    "xlsx": workbook(ROWS),
    "xlsx with a cover and a title": workbook([["Read me"]], [["Acme staff"], [], *ROWS, [], ["Confidential"]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(way):
    assert (members(SAVED[way]), roster(SAVED[way]).failed) == (MEMBERS, [])


def test_cells_are_text_as_the_spreadsheet_shows_them():
    rows = [["Staff no.", "Since", "Hours", "Key", "Key"], [42.0, datetime.date(2024, 2, 1), 0.1 + 0.2, True, 10**12]]
    metadata = {"Since": "2024-02-01", "Hours": "0.3", "Key": "TRUE", "Key (2)": "1000000000000"}
    shown = {"General": "42", '"E"0000': "E0042", r"00\-000": "00-042", "0.00": "42", "#,##0": "42"}
    shown |= dict.fromkeys(["#0000", "0000;;", "0000;@", "[$-409]0000", "0000_);(0000)"], "0042")
    for number_format, name in shown.items():
        assert members(workbook(rows, number_format=number_format)) == {name: metadata}


def test_another_encoding_is_never_guessed():
    with pytest.raises(InvalidRequest, match=r"staff: Line 2 is not in UTF-8.*windows-1252"):
        roster(CLEAN.encode("cp1252"))
    assert members(CLEAN.encode("cp1252"), roster_encoding="windows-1252") == MEMBERS


@pytest.mark.parametrize(
    ("data", "column", "cause"),
    [
        (CLEAN, "Name", "Rows 3 and 4 both have 'John Smith'"),
        ("Title\n" + CLEAN.replace(",", ";"), "Badge", "no column 'Badge'.*'Staff no.', 'Name', 'Team'"),
        (CLEAN, None, "which column.*'Staff no.', 'Name', 'Team'"),
        (CLEAN.replace("Team", "Name"), "Name", "2 columns"),
        (CLEAN.replace("Zoë", '"Zoë'), "Staff no.", "Line 2 opens a quote"),
        (workbook(ROWS, ROWS), "Staff no.", "The sheets 'Sheet1', 'Sheet2'"),
        ("Staff no.,Name\n", "Staff no.", "no subject below"),
        ("", "Staff no.", "empty"),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_is_refused_with_its_cause(data, column, cause):
    with pytest.raises(InvalidRequest, match=cause):
        roster(data, column)


def test_a_bad_row_fails_alone():
    read = roster(CLEAN + ",Nobody,Sales\n1.23E+11,Long,Sales\n0200,Lee, Ann,Sales\na/b,Slash,\n0300,,\n")
    assert [place for place, _ in read.failed] == [f"staff, row {row}" for row in (5, 6, 7, 8)]
    assert list(read.members) == [*MEMBERS, "0300"]


def test_other_files_and_vast_tables_are_refused():
    for data in (
        b"\xd0\xcf\x11\xe0",
        zipped({"content.xml": b""}),
        workbook(ROWS)[:900],
        CLEAN.encode("utf-16-le")[:20],
    ):
        with pytest.raises(UnsupportedFormat):
            roster(data)
    with pytest.raises(TooLarge):
        roster(CLEAN + "x," * 300)


@given(st.text('a1,;"\n\r\t é=', max_size=40))
def test_any_text_gives_a_roster_or_a_problem(text):
    try:
        assert roster("a,b\n" + text, "a").members
    except NearspanError as error:
        assert status_of(error) == 422


def planned(paths, text=CLEAN, existing=(), subject_from=None, **options):
    entries = [Entry(path, 1) for path in paths.split("|")]
    return plan_files(entries, "face", subject_from, roster(text, **options), existing)


def owners(*arguments, **options):
    return {entry.path: subject for entry, subject in planned(*arguments, **options).items}


@pytest.mark.parametrize("path", ["b/0042.JPG", "42.jpg", "b/0042/x/IMG_7.jpg", "0042_2.jpg", "0042 Zoë Adler.jpg"])
def test_a_picture_belongs_to_the_subject_that_its_stem_or_folder_spells(path):
    assert owners(path + "|b/9999.jpg") == {path: "0042"}
    assert planned(path + "|b/9999.jpg").without_row == ["b/9999.jpg"]


@pytest.mark.parametrize(
    ("path", "name", "matches"),
    [
        ("li_na.jpg", "Li Na", True),
        ("LI-NA/1.jpg", "Li Na", True),
        ("o'brien.jpg", "O’Brien", True),
        ("Lina.jpg", "Li Na", False),
        ("Lina/1.jpg", "Li Na", False),
        ("Lina_2.jpg", "Li Na", False),
        ("Li Na.jpg", "Lina", False),
        ("Nguyễn Thúy.jpg", "Nguyễn Thủy", False),
        ("Nguyen Thuy/1.jpg", "Nguyễn Thủy", False),
        ("Weiss.jpg", "Weiß", False),
    ],
)
def test_a_file_that_nearly_spells_a_row_is_a_question(path, name, matches):
    for subject_from in (None, "top" if "/" in path else "prefix"):
        plan = planned(path, f"Staff no.\n{name}\n", subject_from=subject_from)
        assert [subject for _, subject in plan.items] == [name] * matches
        assert [f"nearly {name!r} (row 2)" in error.detail for _, error in plan.failed] == [True] * (not matches)


def test_the_file_column_tells_accents_apart():
    plan = planned("Thúy.jpg", "Staff no.,Photo\n1,Thủy.jpg\n", file_column="Photo")
    assert (plan.items, plan.without_row) == ([], ["Thúy.jpg"])


def test_a_counter_is_not_taken_for_a_staff_number():
    assert owners("0042/43.jpg|0107/1.jpg|9999/42.jpg") == {"0042/43.jpg": "0042", "0107/1.jpg": "0107"}
    [(path, error)] = planned("0042/0107.jpg").failed
    assert path == "0042/0107.jpg" and "row 2" in error.detail and "row 4" in error.detail
    assert owners("0042/0107.jpg", subject_from="stem") == {"0042/0107.jpg": "0107"}


def test_zeros_that_a_spreadsheet_dropped_make_nobody_new():
    stripped = CLEAN.replace("\n00", "\n").replace("\n0", "\n")
    assert list(planned("0042.jpg", stripped, existing=["0043"]).metadata) == ["0042", "0043", "107"]


def test_the_file_column_names_pictures_as_people_write_them():
    cells = {
        "a": "C:\\HR\\new\\Ann.JPG",
        "b": "bob",
        "c": "c1.jpg; c2.jpg",
        "d": "dan/",
        "e": "none.jpg",
        "f": "none.jpg",
    }
    cells |= {"g": "lost.jpg", "h": "", "i": "ann.jpg"}
    text = "Staff no.,Photo\n" + "".join(f"{name},{cell}\n" for name, cell in cells.items())
    paths = "new/ann.jpg|old/ann.jpg|bob.png|c1.jpg|c2.jpg|dan/1.jpg|dan/2.jpg|none.jpg"
    result = planned(paths, text, file_column="photo")
    assert "".join(subject for _, subject in result.items) == "abccdd"
    assert [path for path, _ in result.failed] == ["staff, row 10", "none.jpg"]
    assert ([note.subject for note in result.warnings], result.without_row) == (["g"], ["old/ann.jpg"])
    assert result.metadata["a"] == {}
