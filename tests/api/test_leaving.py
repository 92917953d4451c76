"""A person's record from joining to leaving: their name, their last day, and what an old import may not undo."""

import io
import json
import zipfile

import pytest

from tests.api.test_keys import key_for
from tests.support.folders import holding
from tests.support.pictures import archive_of, picture, zipped
from tests.support.server import ok, problem
from tests.support.sightings import keep, listed, see

MARCH = "Nr;Vorname;Nachname;Rufname;Bis\n0042;Ada;Lovelace;Addie;\n0043;Jörg;Groß;Jo;31.12.2999\n0044;Zoë;Adler;Zo;\n"
APRIL = "Nr;Vorname;Nachname;Rufname;Bis\n42;Ada;King;Ada K;\n0044;Zoë;Adler;Zo;\n0045;Bram;Smit;B;\n"
BADGES = {f"{stem}.png": picture("face_crop", n, 0) for n, stem in enumerate(["0042", "0043", "0044"])}


def load(gallery, roster, archive=None, **fields):
    files = {"roster": ("staff.csv", roster.encode()), **({"archive": zipped(archive)} if archive else {})}
    return gallery.api.post(f"{gallery.path}/import?wait=true", files=files, data={"subject_column": "Nr", **fields})


def each(gallery, field):
    return {one["name"]: one[field] for one in gallery.api.everything(f"{gallery.path}/subjects")}


def change(gallery, subject, **body):
    return gallery.api.patch(f"{gallery.path}/subjects/{subject}", json=body)


def warned(result):
    return {one["subject"]: one["code"] for one in result["warnings"]}


@pytest.fixture
def staff(api):
    gallery = api.gallery()
    ok(load(gallery, MARCH, BADGES))
    return gallery


def test_a_display_name_comes_with_the_very_next_answer_and_is_searched(api):
    gallery = api.gallery("vector", 3, train={})
    assert ok(change(gallery, "s0", display_name=" Ada\n Lovelace/Byron "))["display_name"] == "Ada Lovelace/Byron"
    [result] = ok(gallery.classify(0))["results"]
    assert result["display_name"] == result["candidates"][0]["display_name"] == "Ada Lovelace/Byron"
    assert [ok(gallery.verify("s0", who))["display_name"] for who in (0, 1)] == ["Ada Lovelace/Byron", None]
    assert [one["name"] for one in api.everything(f"{gallery.path}/subjects", search="lovel")] == ["s0"]
    ok(api.put(f"{gallery.path}/subjects/s0", json={"metadata": {"desk": 7}}))
    assert ok(change(gallery, "s0", name="s1", merge=True))["display_name"] == "Ada Lovelace/Byron"
    ok(change(gallery, "s1", display_name=None))
    assert ok(gallery.classify(1))["results"][0]["display_name"] is None
    for bad in ({}, {"merge": True}, {"display_name": "a" * 201}, {"display_name": "\0"}, {"expires": "31.3.2027"}):
        problem(change(gallery, "s1", **bad), 422, "invalid_request")


def test_a_recognize_key_gets_the_display_name_only_of_whom_it_names(server, api):
    gallery = api.gallery("vector", 3, train={})
    for number in range(3):
        ok(change(gallery, f"s{number}", display_name=f"Person {number}"))
    kiosk = gallery.via(key_for(server, "recognize")[1])

    def shown(asker, who):
        [result] = ok(asker.classify(who))["results"]
        return result["display_name"], [one["display_name"] for one in result["candidates"]]

    assert shown(kiosk, 0) == ("Person 0", ["Person 0", None, None])
    assert shown(kiosk, 9) == (None, [None, None, None])
    assert sorted(shown(gallery, 9)[1]) == ["Person 0", "Person 1", "Person 2"]


def test_name_columns_are_proposed_and_a_choice_is_remembered(staff):
    assert each(staff, "display_name") == {"0042": "Ada Lovelace", "0043": "Jörg Groß", "0044": "Zoë Adler"}
    assert ok(load(staff, MARCH, name_column=["rufname", "Nachname"]))["result"]["roster"]["updated"] == 3
    report = ok(load(staff, APRIL))["result"]["roster"]
    assert report["name_columns"] == ["Rufname", "Nachname"]
    assert report["joined"] == [{"name": "0045", "display_name": "B Smit"}]
    assert report["left"] == [{"name": "0043", "display_name": "Jo Groß"}]
    metadata = each(staff, "metadata")
    assert (metadata["0042"]["Nachname"], metadata["0045"]) == ("King", {"Vorname": "Bram", "Bis": ""})
    assert ok(load(staff, "Nr,Employee name\n0046,Cy Young\n"))["result"]["roster"]["name_columns"] == ["Employee name"]
    assert ok(load(staff, "Nr,Name\n0047,Nobody\n", name_column="-"))["result"]["roster"]["name_columns"] == []
    assert "'Rufname'" in problem(load(staff, APRIL, name_column="Alias"), 422, "invalid_request")


def test_a_failed_row_or_a_retired_subject_is_no_leaver(api, staff):
    ok(api.delete(f"{staff.path}/subjects/0044/samples"), 204)
    result = ok(load(staff, "Nr;Bis\n0042;\n43;soon\n", expires_column="Bis"))["result"]
    assert (result["failed_count"], result["roster"]["absent"], result["roster"]["left"]) == (1, ["0043", "0044"], [])


@pytest.mark.parametrize("how", ["retired", "expired"])
def test_a_leaver_loses_their_samples_keeps_their_attendance_and_is_not_imported_again(api, staff, how):
    ok(keep(staff))
    see(staff, 1, false_match_rate=1)
    if how == "retired":
        assert api.delete(f"{staff.path}/subjects/0043/samples").headers["Erasure-Reference"]
    else:
        assert ok(change(staff, "0043", expires="2020-02-29"))["samples"] == []
        assert "2020-02-29" in problem(staff.enroll("0043", 1), 409, "subject_expired")
        problem(change(staff, "0042", name="0043", merge=True), 409, "subject_expired")
    assert staff.best(1) != "0043" and each(staff, "retired")["0043"]
    assert [one["subject"] for one in listed(staff)] == ["0043"]
    assert [row["subject"] for row in api.everything(f"{staff.path}/attendance")] == ["0043"]
    [entry] = api.everything("/v1/audit", gallery=staff.name, action="retire_subject")
    assert (entry["subject"], entry["details"]["samples"]) == ("0043", 1)
    staff.settle()
    assert (staff.read()["subjects"], staff.read()["samples"]) == (3, 2)

    result = ok(load(staff, MARCH, BADGES))["result"]
    assert (result["enrolled"], result["skipped"], warned(result)) == (0, 1, {"0043": how})
    result = ok(load(staff, MARCH, BADGES, readmit="true", expires_column="Bis"))["result"]
    assert (result["enrolled"], warned(result), each(staff, "retired")["0043"]) == (1, {}, None)
    assert staff.best(1) == "0043"


def test_a_rosters_date_takes_an_admin_and_a_passed_one_enrols_nobody(server, api):
    gallery, roster = api.gallery(), "Nr,Until\n0042,12/31/2999\n0043,01/02/2020\n0044,\n"
    problem(load(gallery.via(key_for(server, "enroll")[1]), roster, expires_column="Until"), 403, "forbidden")
    assert warned(ok(load(gallery, roster, BADGES, expires_column="Until"))["result"]) == {"0043": "expired"}
    assert each(gallery, "expires") == {"0042": "2999-12-31", "0043": "2020-01-02", "0044": None}
    assert gallery.subjects() == {"0042": 1, "0043": 0, "0044": 1}
    ok(load(gallery, "Nr,Until\n0042,2020-01-01\n", expires_column="Until"))
    assert gallery.best(0) == "0044"


def test_an_old_folder_roster_or_export_does_not_bring_back_the_erased(api, staff):
    export = api.get(f"{staff.path}/export").content
    ok(api.delete(f"{staff.path}/subjects/0043"), 204)
    folder = {f"{name[:4]}/a.png": data for name, data in BADGES.items()}
    preview = api.post(f"{staff.path}/import/preview", json={"paths": list(folder)})
    for result in (
        ok(preview),
        ok(staff.load(zipped(folder)))["result"],
        ok(load(staff, MARCH.replace("0043", "43")))["result"],
        ok(staff.load(export))["result"],
    ):
        assert list(warned(result).values()) == ["erased_before"] and result["subjects"] == 2
        assert list(staff.subjects()) == ["0042", "0044"]
    renamed = ok(staff.load(zipped({"Jo/a.png": BADGES["0043.png"], "0042/a.png": BADGES["0042.png"]})))["result"]
    assert "erased_sample" in [one["code"] for one in renamed["warnings"] if one["subject"] == "Jo"]
    assert ok(staff.load(export, readmit=True))["result"]["enrolled"] == 1


@pytest.mark.embedded
def test_what_is_kept_to_know_the_erased_holds_no_name(server, api):
    gallery = api.gallery("vector")
    ok(gallery.load(archive_of("vector", range(2), prefix="quillon")))
    ok(change(gallery, "quillon0", display_name="Wilhelmina Quaresma"))
    ok(api.delete(f"{gallery.path}/subjects/quillon0"), 204)
    gallery.settle()
    assert not holding(server.folder, b"quillon0", b"Quaresma", b"quaresma")


def test_an_export_carries_names_and_dates_and_never_changes_a_date_that_is_there(api, staff):
    ok(change(staff, "0042", display_name=None, expires="2999-01-01"))
    ok(api.delete(f"{staff.path}/subjects/0044/samples"), 204)
    export, copy = api.get(f"{staff.path}/export").content, api.gallery()
    assert "no sightings" in json.loads(zipfile.ZipFile(io.BytesIO(export)).read("manifest.json"))["note"]
    ok(copy.load(export))
    assert all(each(copy, field) == each(staff, field) for field in ("display_name", "expires", "retired"))
    ok(change(copy, "0042", expires=None))
    ok(copy.load(export))
    assert each(copy, "expires")["0042"] is None
