import zipfile

import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE, upload
from tests.support.pictures import picture, zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow


def test_a_person_gets_a_name_a_last_day_and_their_data_and_is_retired(console, api):
    gallery = api.gallery("knuckle", subjects=2, takes=2)
    console.open(gallery, "subjects")
    console.page.locator("button.tile").first.click()
    console.press("Display name and last day")
    console.type("Display name", HOSTILE)
    console.type("Last day", "2999-03-31")
    console.press("Save")
    expect(console.front.locator("h2")).to_have_text(f"{HOSTILE} (s0)")
    expect(console.front.locator("dd")).to_have_text(["2999-03-31"])
    with console.page.expect_download() as download:
        console.press("Download their data")
    assert "samples/0002.png" in zipfile.ZipFile(download.value.path()).namelist()
    console.press("Retire")
    console.press("Retire them")
    console.sees("The leaver’s biometric data has been erased.")
    expect(console.page.locator("button.tile").first).to_have_text(f"{HOSTILE}s0retired")
    assert gallery.subjects() == {"s0": 0, "s1": 2}


def test_a_new_subjects_display_name_shows_wherever_they_do(console, api):
    gallery = api.gallery("knuckle", subjects=1)
    console.open(gallery)
    console.press("New subject")
    console.type("Subject’s name", "0042")
    console.type("Display name", "Ada")
    console.press("Add the subject")
    expect(console.page.locator(".tile > .name")).to_have_text(["Ada", "s0"])
    console.tab("Enrol")
    console.type("Subject’s name", "0042")
    expect(console.page.locator(".whom")).to_have_text("Ada")
    console.type("Subject’s name", "")
    console.choose("Choose an archive", upload("more.zip", zipped({"0042/1.png": picture("knuckle", 1, 0)})))
    console.page.get_by_label("Who got what").scroll_into_view_if_needed()
    console.sees("Ada (0042)")
    console.tab("Try")
    console.choose("Choose a picture", upload("probe.png", picture("knuckle", 1, 9)))
    console.page.locator(".errors").scroll_into_view_if_needed()
    expect(console.page.locator(".errors")).to_contain_text("Ada (0042)")
    console.page.goto(f"{console.url}/#/audit?gallery={gallery.name}")
    expect(console.page.locator("tr", has_text="Changed a display name")).to_contain_text("Ada (0042)")


def test_a_likely_member_is_confirmed_by_one_press_and_that_is_undone(console, networked, shared_data):
    api, gallery = networked.api, networked.api.gallery("face")
    member, missed = (sorted(folder.iterdir()) for folder in sorted((shared_data / "photos").iterdir())[39:41])

    def enroll(name, photo):
        ok(api.post(f"{gallery.path}/enroll", data={"subject": name}, files={"files": photo.read_bytes()}), 201)

    enroll("0041", member[0])
    ok(gallery.train())
    ok(api.patch(gallery.path, json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    ok(api.post(f"{gallery.path}/classify?source=door&liveness=off&max_faces=1", content=missed[0].read_bytes()))
    enroll("0042", missed[9])
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": "Ada"}))
    [visitor] = api.everything(f"{gallery.path}/visitors")
    console.url = networked.url
    console.open(gallery, "sightings")
    console.sees("Is this Ada (0042)?")
    console.page.locator(".likeness").scroll_into_view_if_needed()
    console.sees_pictures(".likeness img", 2)
    console.press(f"Yes, enrol Visitor {visitor['id'][-6:]}")
    console.sees("No unknown face has been seen.")
    assert gallery.subjects()["0042"] == 2
    console.press("Undo the naming of 0042")
    console.sees("Is this Ada (0042)?")
    assert gallery.subjects()["0042"] == 1
    ok(api.post(f"{gallery.path}/visitors/{visitor['id']}/enroll", json={"subject": "0042"}), 201)
    console.page.goto(f"{console.url}/#/audit?gallery={gallery.name}")
    console.button("Undo…").first.click()
    console.press("Undo it")
    expect(console.page.locator("dialog")).to_have_count(0)
    assert gallery.subjects()["0042"] == 1
    console.press("Undo…")
    console.press("Undo it")
    console.sees("There is nothing to undo")


def test_a_rosters_names_are_chosen_and_its_leavers_are_retired(console, api):
    gallery = api.gallery("knuckle", subjects=2, takes=1)
    console.open(gallery, "enroll")
    console.choose(
        "Choose a roster", upload("april.csv", b"subject,Vorname,Nachname,Alias\ns0,Ada,King,A\n7,Cy,Young,C\n")
    )
    console.press("Import it without pictures")
    expect(console.page.get_by_label("Column of names")).to_have_value("Vorname")
    console.page.get_by_label("Column of names").select_option("Alias")
    console.press("Import")
    console.sees("C Young (7)")
    console.press("Retire 1 leaver…")
    console.press("Retire them")
    console.sees("Retired 1 leaver.")
    assert gallery.subjects() == {"7": 0, "s0": 1, "s1": 0}
