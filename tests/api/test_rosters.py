"""From a staff spreadsheet and a folder of badges to named results with their metadata."""

import base64

import psutil
import pytest

from tests.support.pictures import picture, zipped
from tests.support.server import ok, problem
from tests.support.workbooks import STRICT, raw_workbook, row

MARCH = "Acme, March\n\nStaff no.;Name;Team\n0042;Ada;Research\n0043;John Smith;Sales\n0044;John Smith;Stores\n"
APRIL = "STAFF NO.,NAME,Team\n42,Ada,Board\n44,John Smith,Stores\n45,Zoë,Sales\n"
BADGES = {f"badges/{stem}.png": picture("face_crop", n, 0) for n, stem in enumerate(["0042", "0043", "0099"])}


def load(gallery, roster, archive=None, **fields):
    data = roster.encode() if isinstance(roster, str) else roster
    files = {"roster": ("staff.csv", data), **({"archive": zipped(archive)} if archive else {})}
    fields = {"subject_column": "Staff no.", **fields}
    return gallery.api.post(f"{gallery.path}/import?wait=true", files=files, data=fields)


def metadata(gallery):
    return {item["name"]: item["metadata"] for item in gallery.api.everything(f"{gallery.path}/subjects")}


@pytest.fixture
def staff(api):
    gallery = api.gallery()
    ok(load(gallery, MARCH, BADGES))
    return gallery


def test_a_roster_names_the_pictures_and_reports_what_does_not_pair_up(api):
    gallery = api.gallery()
    rehearsed = ok(load(gallery, MARCH, BADGES, dry_run="true"))["result"]
    assert gallery.subjects() == {}
    result = ok(load(gallery, MARCH, BADGES))["result"]
    assert result == rehearsed | {"dry_run": False}
    assert (result["enrolled"], result["subjects"], result["skipped"]) == (2, 3, 1)
    assert (result["roster"]["without_picture"], result["roster"]["without_row"]) == (["0044"], ["badges/0099.png"])
    assert gallery.subjects() == {"0042": 1, "0043": 1, "0044": 0}
    [named] = ok(gallery.classify(0, false_match_rate=1))["results"]
    assert (named["subject"], named["metadata"]) == ("0042", {"Name": "Ada", "Team": "Research"})
    assert "samples" in problem(gallery.verify("0044", 0), 404, "subject_not_found")


def test_next_months_roster_updates_the_metadata_and_deletes_nobody(api, staff):
    ok(api.put(f"{staff.path}/subjects/0042", json={"metadata": {"Name": "Ada", "Team": "Research", "desk": 7}}))
    assert staff.best(0) == "0042"
    report = ok(load(staff, APRIL))["result"]["roster"]
    assert [report[name] for name in ("created", "updated", "unchanged", "absent")] == [1, 1, 1, ["0043"]]
    assert staff.subjects() == {"0042": 1, "0043": 1, "0044": 0, "45": 0}
    [named] = ok(staff.classify(0, false_match_rate=1))["results"]
    assert named["metadata"] == {"Name": "Ada", "Team": "Board", "desk": 7}


def test_names_that_differ_in_accents_or_spaces_are_different_people(api):
    gallery = api.gallery()
    for number, name in enumerate(["Lina", "Nguyễn Thúy", "Ann Lee"]):
        ok(gallery.enroll(name, number, [0]), 201)
    roster = "Staff no.,door\nLi Na,vault\nNguyễn Thủy,vault\nANN LEE,lobby\n"
    photos = {f"{stem}.png": picture("face_crop", n, 1) for n, stem in enumerate(["Lina", "Li Na", "Nguyễn Thủy"], 5)}
    result = ok(load(gallery, roster, photos))["result"]
    assert gallery.subjects() == {"Lina": 1, "Nguyễn Thúy": 1, "Ann Lee": 1, "Li Na": 1, "Nguyễn Thủy": 1}
    doors = {name: fields.get("door") for name, fields in metadata(gallery).items()}
    assert doors == {"Lina": None, "Nguyễn Thúy": None, "Ann Lee": "lobby", "Li Na": "vault", "Nguyễn Thủy": "vault"}
    assert [(file["path"], "nearly 'Li Na'" in file["detail"]) for file in result["failed"]] == [("Lina.png", True)]
    similar = {each["subject"] for each in result["warnings"] if each["code"] == "similar_name"}
    assert similar == {"Li Na", "Nguyễn Thủy"}


def test_a_strict_workbook_is_read_as_it_is_shown_and_its_doubtful_rows_change_nothing(api, staff):
    rows = [
        row("Staff no.", "Team"),
        row("0042", "<c><f>A1</f><v/></c>"),
        row("0043", '<c t="str"><f>""</f><v></v></c>'),
        row("0044", "Left", attributes='hidden="1"'),
        row("<c><v>1.23456789012346E+17</v></c>", "Sales"),
        row('<c t="s"><v>0</v></c>', "a_x005F_x000D_b"),
    ]
    before = metadata(staff)
    result = ok(load(staff, raw_workbook("".join(rows), ["Zoë_x000D_\nAdler"], STRICT)))["result"]
    changed = {"0043": {"Name": "John Smith", "Team": ""}, "Zoë Adler": {"Team": "a_x000D_b"}}
    assert metadata(staff) == before | changed
    formula, rounded = result["failed"]
    assert formula["path"].endswith("row 2") and "'Team' is a formula" in formula["detail"]
    assert rounded["path"].endswith("row 5") and "15 digits" in rounded["detail"]
    assert [(each["path"], "hidden" in each["detail"]) for each in result["warnings"]] == [("staff.csv, row 4", True)]


def short_rows(header):
    return (f"subject,{header}" + "".join(f"\n{number}" for number in range(199_000))).encode()


def vast_rosters():
    yield raw_workbook(row("subject") + row('<c t="s"><v>0</v></c>') * 200_000, ["x" * 30_000 + " "])
    yield raw_workbook(row("subject") + row("<c/>" * 30_000_000))
    yield raw_workbook("<a><b/>" * 10_000_000)
    yield raw_workbook(row(attributes=" ".join(f'a{number}=""' for number in range(2_000_000))))
    yield short_rows(",".join(f"c{number}" for number in range(250)))
    yield short_rows("x" * 16_000)


@pytest.mark.slow
def test_a_small_roster_that_unfolds_to_gigabytes_is_refused_in_little_memory(new_server):
    server = new_server().start()
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, (2**30, 2**30))
    path = f"{server.api.gallery().path}/import/preview"
    for roster in vast_rosters():
        problem(server.api.post(path, json={"roster": base64.b64encode(roster).decode()}), 413, "too_large")
    entities = raw_workbook(row("subject") + row("&a;"), prologue='<!DOCTYPE worksheet [<!ENTITY a "x">]>')
    problem(server.api.post(path, json={"roster": base64.b64encode(entities).decode()}), 415, "unsupported_format")


def test_an_ambiguous_roster_changes_nothing(api):
    gallery = api.gallery()
    assert "Rows 5 and 6" in problem(load(gallery, MARCH, BADGES, subject_column="name"), 422, "invalid_request")
    assert load(gallery, MARCH, subject_column="").json()["columns"] == ["Staff no.", "Name", "Team"]
    assert "row 2" in problem(load(gallery, "Staff no.,Notes\n1," + "x" * 20_000), 413, "too_large")
    alone = api.post(f"{gallery.path}/import", files={"archive": zipped(BADGES)}, data={"subject_column": "Name"})
    assert "roster" in problem(alone, 422, "invalid_request")
    assert gallery.subjects() == {}


def test_an_export_carries_metadata_subjects_without_samples_and_times(api, staff):
    copy = api.gallery()
    assert ok(copy.load(api.get(f"{staff.path}/export").content))["result"]["subjects"] == 3
    assert (metadata(copy), copy.subjects(), copy.read()["subjects"]) == (metadata(staff), staff.subjects(), 3)
    times = [ok(api.get(f"{gallery.path}/subjects/0042"))["samples"][0]["created"] for gallery in (staff, copy)]
    assert times[0] == times[1]


def test_a_preview_says_who_gets_what_from_the_names_alone(api, staff):
    def preview(**body):
        return api.post(f"{staff.path}/import/preview", json=body)

    listed = ok(preview(paths=["42/1.jpg", "0043/1.jpg", "0043/2.jpg", "notes.txt"]))
    assert listed["by_subject"] == [
        {"name": "42", "sample_count": 1, "files": ["42/1.jpg"], "exists": False, "similar": ["0042"]},
        {"name": "0043", "sample_count": 2, "files": ["0043/1.jpg", "0043/2.jpg"], "exists": True, "similar": []},
    ]
    assert [file["path"] for file in listed["skipped_files"]] == ["notes.txt"]
    problem(preview(paths=["new/E1001.jpg", "new/E1002.jpg"]), 422, "ambiguous_layout")
    roster = base64.b64encode(APRIL.encode()).decode()
    report = ok(preview(paths=["0045.jpg"], roster=roster, subject_column="Staff no."))["roster"]
    assert (report["without_picture"], report["absent"]) == (["0044"], ["0043"])


@pytest.mark.slow
@pytest.mark.embedded
def test_erasure_reaches_metadata_in_the_catalogue_the_jobs_and_the_uploads(api, server):
    gallery = api.gallery()
    ok(load(gallery, MARCH.replace("Stores", "Quixotic Żubr"), BADGES))

    def traces():
        files = [path for path in server.folder.rglob("*") if path.is_file()]
        return [path.name for path in files if path.exists() and b"uixotic" in path.read_bytes()]

    assert traces()
    ok(api.delete(f"{gallery.path}/subjects/0044"), 204)
    gallery.settle()
    assert traces() == []
