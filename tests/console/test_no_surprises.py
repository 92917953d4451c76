"""Nothing is undone, destroyed or misfiled without a question."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import photo, photo_gallery, upload
from tests.console.test_enrolling import crop, make_folder
from tests.support.pictures import zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow


def describe(api, gallery, name, **metadata):
    ok(api.put(f"{gallery.path}/subjects/{name}", json={"metadata": metadata}))


def details(api, gallery, name):
    return ok(api.get(f"{gallery.path}/subjects/{name}"))["metadata"]


@pytest.mark.parametrize("left", [{}, {"Ann": 4}], ids=["erased", "renamed"])
def test_an_open_form_keeps_another_admins_fields_and_brings_nobody_back(console, api, left):
    gallery = api.gallery(subjects=1)
    describe(api, gallery, "s0", team="IT")
    console.open(gallery)
    console.page.locator(".tile").click()
    console.press("Edit details")
    console.type("Value", "Sales")
    describe(api, gallery, "s0", team="HR", floor=3)
    console.press("Save")
    console.sees("team is now “HR”")
    console.press("Save")
    expect(console.page.locator("dialog")).to_have_count(1)
    assert details(api, gallery, "s0") == {"team": "Sales", "floor": 3}
    console.press("Edit details")
    subject = f"{gallery.path}/subjects/s0"
    assert (api.patch(subject, json={"name": "Ann"}) if left else api.delete(subject)).is_success
    console.press("Save")
    console.sees("They may have been renamed or erased.")
    assert gallery.subjects() == left


def test_a_merge_asks_which_of_two_details_stays(console, api):
    gallery = api.gallery(subjects=2, takes=1)
    describe(api, gallery, "s0", team="IT", floor=1)
    describe(api, gallery, "s1", team="HR", floor=2)
    console.open(gallery)
    console.page.locator(".tile").first.click()
    console.press("Rename or merge")
    console.type("New name", "s1")
    console.press("Rename")
    console.front.get_by_role("group", name="team").get_by_label("From s0").check()
    console.press("Merge")
    console.sees("1 subject · 2 samples")
    assert details(api, gallery, "s1") == {"team": "IT", "floor": 2}
    console.page.goto(f"{console.url}/#/audit?gallery=no such")
    console.sees("Nothing matches")
    console.type("Gallery", gallery.name.upper())
    console.type("Subject", "S1 it")
    console.press("Filter")
    console.sees("2 differing details dropped")


def test_a_typed_name_asks_before_it_takes_a_folder_and_a_dry_run_enrolls_nothing(console, api, tmp_path):
    gallery = api.gallery()
    console.open(gallery, "enroll")
    console.page.get_by_label("Dry run first").check()
    console.type("Subject’s name", ".Ann")
    console.choose("Choose a folder", make_folder(tmp_path, ["party"]) / "party")
    expect(console.front.locator("canvas")).to_have_count(2)
    console.press("Yes, all of them")
    console.sees("This was a dry run")
    assert gallery.subjects() == {}
    console.press("Import")
    console.sees("1 subject · 2 samples")
    assert gallery.subjects() == {".Ann": 2}


def test_a_near_miss_in_a_zip_or_a_folder_or_a_members_real_name_is_asked_about(console, api, tmp_path):
    gallery = api.gallery()
    ok(gallery.enroll("Ann Lee", 0, [0]), 201)
    ok(gallery.enroll("0042", 1, [0]), 201)
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": "Ada Lovelace"}))
    console.open(gallery, "enroll")
    console.choose("Choose an archive", upload("more.zip", zipped({"ann lee/1.png": crop(0, 1), "bo/1.png": crop(2)})))
    console.page.get_by_label("The same as Ann Lee").check()
    console.press("Continue")
    console.sees("3 subjects · 4 samples")
    console.type("Subject’s name", "Ada Lovelace")
    console.choose("Choose pictures", upload("a.png", crop(1, 1)))
    console.press("Yes, 0042")
    console.sees("3 subjects · 5 samples")
    assert gallery.subjects() == {"0042": 2, "Ann Lee": 2, "bo": 1}
    console.choose("Choose a folder", make_folder(tmp_path / "hr", ["ann lee", "BO"]))
    console.press("They are all the same people")
    console.press("Continue")
    console.press("Import")
    expect(console.page.locator(".report").first.locator(".figures")).to_be_visible()
    assert gallery.subjects().keys() == {"0042", "Ann Lee", "bo"}


def test_a_wrong_preview_is_corrected_and_a_roster_in_the_folder_is_offered(console, api, tmp_path):
    gallery = api.gallery()
    for subject, path in enumerate(["Sales/ann", "Sales/bob", "IT/cy"]):
        (file := tmp_path / "firm" / f"{path}.png").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(crop(subject))
    (tmp_path / "firm" / "staff.csv").write_text("Name,Team\nann,Sales\nbob,Sales\ncy,IT\n")
    console.open(gallery, "enroll")
    console.choose("Choose a roster", upload("staff.xls", b"old"))
    console.sees("save it as .xlsx or CSV")
    console.choose("Choose a folder", tmp_path / "firm")
    console.press("No, go by the folders")
    console.sees("This is for 2 subjects")
    console.page.get_by_label("Names come from").select_option("stem")
    console.press("Show the result")
    console.sees("This is for 3 subjects")
    console.press("Import")
    console.sees("3 subjects · 3 samples")
    assert gallery.subjects() == {"ann": 1, "bob": 1, "cy": 1}
    console.choose("Choose a folder", tmp_path / "firm")
    console.press("Use it: firm/staff.csv")
    console.page.get_by_label("Which column names the subject?").select_option("Name")
    console.press("Continue")
    console.sees("The roster has 3 rows")
    console.tab("Jobs")
    console.lacks("folder.tar")


def test_a_report_counts_a_chosen_face_takes_only_its_own_photo_and_outlives_a_change(console, api):
    gallery, pair = api.gallery("face"), photo(0, 1)
    ok(gallery.load(zipped({"Bo/pair.png": pair, "Cy/torn.png": b"torn"})))
    console.open(gallery, "jobs")
    console.press("Report")
    console.sees("Not enrolled: it has 2 faces.")
    console.press("Choose the face")
    console.choose("Open this picture…", upload("pair.png", photo(2)))
    console.sees("does not have the faces of Bo/pair.png")
    console.choose("Open this picture…", upload("pair.png", pair))
    console.press("Face 2")
    expect(console.page.locator(".figures b")).to_have_text(["1", "0", "0", "1"])
    console.page.reload()
    console.press("Report")
    console.press("Change the face")
    console.choose("Open this picture…", upload("pair.png", pair))
    console.press("Face 1")
    console.sees("The sample has been erased.")
    console.sees_pictures("dialog .files img", 1)
    expect(console.page.get_by_label("Failed")).to_contain_text("Cy/torn.png")
    expect(console.page.locator(".figures b")).to_have_text(["1", "0", "0", "1"])
    console.press("Close")
    console.tab("Enrol")
    console.choose("Choose an archive", upload("again.zip", zipped({"Bo/pair.png": pair})))
    expect(console.page.locator(".report .figures b")).to_have_text(["0", "1", "0", "0"])
    assert gallery.subjects() == {"Bo": 1}


def test_a_report_erases_a_misfiled_sample_and_does_not_double_a_renamed_subject(console, api):
    gallery = photo_gallery(api, ["0042"])
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": "Ada"}))
    console.open(gallery, "enroll")
    files = {"Bo/ada.png": photo(0), "Cy/one.png": photo(3, take=1), "Cy/pair.png": photo(3, 4)}
    console.choose("Choose an archive", upload("more.zip", zipped(files)))
    console.sees("It matches the subject '0042' (Ada).")
    console.press("Erase Bo/ada.png")
    console.press("Erase the sample")
    console.lacks("Bo/ada.png")
    ok(api.patch(f"{gallery.path}/subjects/Cy", json={"name": "Cyrus"}))
    console.press("Change the face")
    console.page.locator(".box.neutral").click()
    console.sees("This subject has been renamed or erased.")
    assert gallery.subjects() == {"0042": 4, "Cyrus": 2}


def test_a_chosen_face_that_is_somebody_elses_is_warned_of(console, api):
    gallery = photo_gallery(api, ["Ann"])
    console.open(gallery, "enroll")
    console.choose("Choose an archive", upload("more.zip", zipped({"Bo/pair.png": photo(0, 1)})))
    console.press("Choose the face")
    console.press("Face 1")
    console.sees("pair.png: It matches the subject 'Ann'")


def test_a_preview_is_in_order_and_names_a_leaver_who_can_be_brought_back(console, api, tmp_path):
    gallery, names, page = api.gallery(), [str(number) for number in range(8, 16)], console.page
    folder = make_folder(tmp_path / "staff", names)
    page.set_viewport_size({"width": 390, "height": 800})
    console.open(gallery, "enroll")
    console.choose("Choose a folder", folder)
    expect(page.get_by_label("Who gets what").locator("li > div > .name")).to_have_text(names)
    console.press("Import")
    console.sees("8 subjects · 16 samples")
    ok(api.patch(f"{gallery.path}/subjects/9", json={"display_name": "Ada"}))
    ok(api.delete(f"{gallery.path}/subjects/9/samples"), 204)
    console.choose("Choose a folder", folder)
    page.get_by_label("Warnings").scroll_into_view_if_needed()
    expect(page.get_by_label("Warnings")).to_contain_text("Ada (9)")
    page.get_by_label("Bring back").check()
    console.press("Show the result")
    held = console.hold("**/import", "POST")
    console.button("Import").wait_for()
    page.get_by_label("Who gets what").evaluate("list => list.scrollIntoView()")
    console.press("Import")
    expect(page.locator(".report .progress")).to_be_in_viewport()
    held().continue_()
    expect(page.locator(".report").first.locator(".figures b")).to_have_text(["2", "14", "0", "0"])


def test_a_roster_says_whom_its_last_days_would_retire_before_it_does(console, api):
    gallery = api.gallery("vector", subjects=2, takes=1)
    console.open(gallery, "enroll")
    console.choose("Choose a roster", upload("staff.csv", b"subject,Until\ns0,2001-01-31\ns1,2999-01-31\n"))
    console.press("Import it without pictures")
    console.page.get_by_label("Column of last days").select_option("Until")
    console.press("Show the result")
    console.sees("Importing retires 1 subject at once")
    expect(console.page.get_by_label("Past their last day")).to_have_text("s0")
    assert gallery.subjects() == {"s0": 1, "s1": 1}
    console.press("Import")
    console.sees("2 subjects · 1 sample")


def test_a_group_is_listed_and_undoing_one_face_leaves_the_others_undo(console, api):
    gallery = photo_gallery(api, ["Ann", "Di"])
    ok(api.post(f"{gallery.path}/evaluate?wait=true", json={"recipes": [{"method": "nomr"}]}))
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("three.png", photo(5, 0, 6)))
    console.sees("1 of 3 faces recognised")
    console.sees_verdict("Ann")
    faces = console.page.get_by_role("list", name="Who was found").get_by_role("button")
    for number, name in (("1", "Bo"), ("3", "Cy")):
        faces.filter(has_text=number).click()
        console.press("Enrol it…")
        console.type("Subject’s name", name)
        console.press("Enrol")
        console.sees_verdict(name)
    console.press("Undo")
    console.sees("The sample has been erased.")
    faces.filter(has_text="1").click()
    console.press("Undo")
    console.sees("2 subjects · 8 samples")
    gallery.settle()
    console.tab("Compare")
    expect(console.button("scores.csv")).to_have_count(1)


def test_a_model_that_names_half_of_all_strangers_only_guesses(console, api):
    gallery = api.gallery(subjects=2, train={"false_match_rate": 0.5})
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("probe.png", crop(0, 9)))
    console.sees("Only a guess")
    expect(console.page.locator(".verdict.good")).to_have_count(0)


def test_any_face_of_a_group_can_be_compared(console):
    console.open()
    console.page.get_by_role("link", name="Without a gallery").click()
    console.choose("Choose the first", upload("one.png", photo(1)))
    console.choose("Choose the second", upload("two.png", photo(0, 1)))
    console.sees("Press another to compare that one.")
    verdicts = set()
    for place in range(2):
        box = console.page.locator("button.box").nth(place)
        box.click()
        expect(box).to_have_attribute("aria-pressed", "true")
        verdicts.add(console.page.locator(".verdict h2").inner_text())
    assert verdicts == {"A match", "No match"}


def test_compare_keeps_its_form_and_its_real_methods(console, api):
    gallery = api.gallery("vector", subjects=3)
    recipes = [{"name": "MNSMC", "method": "mnsmc", "projection": "pca", "classifier": "nn"}]
    ok(api.post(f"{gallery.path}/evaluate?wait=true", json={"recipes": recipes}))
    console.open(gallery, "compare")
    expect(console.page.get_by_label("MNSMC (your own)")).to_be_checked()
    expect(console.page.get_by_label("MNSMC", exact=True)).not_to_be_checked()
    console.page.goto(f"{console.url}/#/galleries/{gallery.name}/compare?job=0000")
    console.sees("no such comparison")
    expect(console.button("Compare")).to_be_visible()
