import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nearspan import datasets
from tests.console.driving import HOSTILE, photo, upload
from tests.support.pictures import archive_of, encoded, npy, picture, zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow


def crop(subject, take=0):
    return picture("face_crop", subject, take)


def make_folder(root, names):
    for subject, name in enumerate(names):
        (root / name).mkdir(parents=True)
        for take in range(2):
            (root / name / f"{take}.png").write_bytes(crop(subject, take))
    return root


def is_more_like(api, gallery, subject, than):
    """Whether the gallery's one sample is that synthetic subject's face, and not the other's."""
    answers = [ok(api.post(f"{gallery.path}/classify", content=photo(probe))) for probe in (subject, than)]
    wanted, other = (answer["results"][0]["candidates"][0]["score"] for answer in answers)
    return wanted > other


def test_each_picture_that_fails_has_its_reason_and_stops_no_other(console, api):
    gallery = api.gallery()
    console.open(gallery, "enroll")
    files = {"a.png": crop(0), f"{HOSTILE}.png": crop(0, 1)[:300], "again.png": crop(0), "b.png": crop(0, 2)}
    console.choose("Choose pictures", [upload(name, data) for name, data in files.items()])
    console.sees("Who is in these 4 files?")
    console.type("Subject’s name", HOSTILE)
    console.press("Enrol")
    console.sees("Enrolled 2 pictures. Already there: 1. Not enrolled: 1")
    refusal = api.post(f"{gallery.path}/enroll", data={"subject": "x"}, files={"files": ("f", crop(0, 1)[:300])})
    expect(console.page.locator(".files li", has_text=HOSTILE)).to_contain_text(refusal.json()["detail"][3:])
    console.sees_pictures(".files img", 3)
    console.sees("1 subject · 2 samples")
    assert gallery.subjects() == {HOSTILE: 2}


def test_of_several_faces_the_chosen_one_is_enrolled(console, api):
    gallery = api.gallery("face")
    console.open(gallery, "enroll")
    console.type("Subject’s name", "Bram")
    console.choose("Choose pictures", upload("pair.png", photo(0, 1)))
    console.press("Choose the face")
    console.press("Face 2")
    console.sees("Enrolled 1 picture.")
    assert is_more_like(api, gallery, 1, than=0)


def test_a_chosen_folder_is_imported_whatever_its_names(console, api, tmp_path):
    gallery, names = api.gallery(), [HOSTILE, "Zoë 李", "long " * 30 + "name"]
    folder = make_folder(tmp_path / "people", names)
    (folder / "Zoë 李" / "torn.png").write_bytes(crop(5)[:200])
    (folder / "logo.png").write_bytes(crop(9))
    (folder / "notes.txt").write_text("not a picture")
    console.open(gallery, "enroll")
    console.choose("Choose a folder", folder)
    console.sees("This is for 3 subjects")
    console.press("Import")
    expect(console.page.locator(".figures b")).to_have_text(["6", "0", "2", "1"])
    expect(console.page.get_by_label("Failed")).to_contain_text("Zoë 李/torn.png")
    expect(console.page.get_by_label("Skipped")).to_contain_text("logo.png")
    expect(console.page.get_by_label("Who got what")).to_contain_text(HOSTILE)
    assert [job["status"] for job in gallery.jobs()] == ["succeeded"]
    assert gallery.subjects() == dict.fromkeys(names, 2)


def test_a_dropped_folder_is_read_to_its_end_and_so_is_a_zip_beside_it(console, api, tmp_path):
    gallery, names = api.gallery(), [f"p{number}" for number in range(105)]
    folder = make_folder(tmp_path / "people", names)
    console.open(gallery, "enroll")
    (tmp_path / "more.zip").write_bytes(archive_of("face_crop", [200]))
    console.drop(folder, tmp_path / "more.zip")
    console.sees("1 subject · 4 samples")
    console.press("Import")
    console.sees("106 subjects · 214 samples")


def test_an_ambiguous_archive_asks_which_part_names_the_subject(console, api):
    gallery = api.gallery()
    files = {f"visit{v}/{name}/1.png": crop(s, v) for v in (1, 2) for s, name in enumerate(["ann", "bob", HOSTILE])}
    console.open(gallery, "enroll")
    console.choose("Choose an archive", upload("visits.zip", zipped(files)))
    console.sees("The first folder: 2 subjects")
    assert gallery.subjects() == {}
    console.page.get_by_label("The last folder: 3 subjects").check()
    console.press("Continue")
    console.sees("3 subjects · 6 samples")
    assert gallery.subjects() == {"ann": 2, "bob": 2, HOSTILE: 2}
    console.tab("Jobs")
    expect(console.page.locator("tbody tr")).to_contain_text(["visits.zip", "needed an answer"])
    expect(console.page.locator(".badge.bad")).to_have_count(0)


@pytest.mark.parametrize("wanted", [{"ann": 2, "bob": 1}, {"ann": 3}])
def test_loose_files_name_their_own_subjects_after_a_preview(console, api, wanted):
    gallery = api.gallery()
    console.open(gallery, "enroll")
    files = [upload(f"{name}_{n + 1}.png", crop(s, n)) for s, name in enumerate(wanted) for n in range(wanted[name])]
    console.choose("Choose pictures", files)
    console.press("Use the files’ names")
    expect(console.page.get_by_label("Who gets what").locator("li")).to_contain_text([f"{n}_1.png" for n in wanted])
    assert gallery.subjects() == {}
    console.press("Import")
    console.sees("· 3 samples")
    assert gallery.subjects() == wanted


def test_a_folder_or_a_zip_goes_to_the_subject_whose_samples_are_being_added(console, api, tmp_path):
    gallery = api.gallery(subjects=1, takes=1)
    folder = make_folder(tmp_path, ["holiday"]) / "holiday"
    (folder / "Thumbs.db").write_bytes(b"clutter")
    console.open(gallery)
    console.page.locator(".tile").click()
    console.page.get_by_role("link", name="Add samples").click()
    console.drop(folder)
    console.press("Yes, all of them")
    console.sees("Enrolled 1 picture. Already there: 1.")
    console.type("Subject’s name", "s0")
    console.choose("Choose an archive", upload("trip.zip", zipped({"trip/a.png": crop(0, 5)})))
    console.press("Yes, all of them")
    console.sees("1 subject · 3 samples")
    assert gallery.subjects() == {"s0": 3}


def test_a_near_miss_of_a_name_is_asked_about_and_a_slash_is_refused_before_any_upload(console, api):
    gallery = api.gallery()
    ok(gallery.enroll("Ann O'Brien", 0, [0]), 201)
    console.open(gallery, "enroll")
    for take, typed in enumerate(["ann o'brien", "Ann O’Brien", "Ann  O'Brien"], 1):
        console.type("Subject’s name", typed)
        console.choose("Choose pictures", upload("a.png", crop(0, take)))
        console.press("Yes, Ann O'Brien")
        console.sees(f"1 subject · {take + 1} samples")
    console.type("Subject’s name", "Sales/Ann")
    console.choose("Choose pictures", upload("a.png", crop(1)))
    console.sees("A name cannot hold a slash")
    expect(console.page.get_by_label("Subject’s name")).to_have_value("Sales/Ann")
    expect(console.page.locator(".report")).to_have_count(3)
    console.type("Subject’s name", "ANN O'BRIEN")
    console.choose("Choose pictures", upload("a.png", crop(1)))
    console.press("No, somebody else")
    console.sees("2 subjects · 5 samples")


def test_a_face_is_chosen_from_the_report_of_a_zip(console, api):
    gallery, archive = api.gallery("face"), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("Zoë/pair.png", photo(0, 1))
    console.open(gallery, "enroll")
    console.choose("Choose an archive", upload("people.zip", archive.getvalue()))
    console.press("Choose the face")
    console.press("Face 2")
    console.sees("1 subject · 1 sample")
    assert gallery.subjects() == {"Zoë": 1} and is_more_like(api, gallery, 1, than=0)


def test_a_face_that_was_passed_over_can_take_the_enrolled_ones_place(console, api):
    gallery, scene = api.gallery("face"), Image.new("L", (1040, 480), 128)
    scene.paste(datasets.photo(0, 9).resize((640, 480)))
    scene.paste(datasets.photo(1, 9), (680, 120))
    console.open(gallery, "enroll")
    console.type("Subject’s name", "Bram")
    console.choose("Choose pictures", upload("pair.png", encoded(scene)))
    console.sees("1 subject · 1 sample")
    console.sees("Of its 2 faces, the one shown was enrolled.")
    console.press("Change the face")
    console.press("Face 2")
    console.sees("The sample has been erased.")
    console.sees_pictures(".report img", 1)
    assert gallery.subjects() == {"Bram": 1} and is_more_like(api, gallery, 1, than=0)


def test_a_dry_run_shows_warnings_and_changes_nothing(console, api):
    gallery = api.gallery(subjects=1)
    console.open(gallery, "enroll")
    console.page.get_by_label("Dry run first").check()
    console.choose("Choose an archive", upload("album.zip", zipped({"album/a.png": crop(0), "bo/a.png": crop(1)})))
    console.sees("This was a dry run")
    expect(console.page.get_by_label("Warnings")).to_contain_text("s0")
    console.press("Cancel")
    console.sees("Cancelled.")
    assert gallery.subjects() == {"s0": 4}


def test_a_roster_asks_for_its_encoding_and_column_and_reports_what_has_no_match(console, api, tmp_path):
    gallery = api.gallery()
    roster = f"Staff no.;Name;Team\n0042;Ada;{HOSTILE}\n0043;Søren;Sales\n".encode("cp1252")
    console.open(gallery, "enroll")
    console.choose("Choose a roster", upload("staff.csv", roster))
    console.choose("Choose pictures", [upload("0042.png", crop(0)), upload("0099.png", crop(1))])
    console.page.get_by_label("0043;Søren;Sales").first.check()
    console.press("Continue")
    console.page.get_by_label("Which column names the subject?").select_option("Staff no.")
    console.press("Continue")
    expect(console.page.get_by_label("Rows with no picture")).to_have_text("0043")
    expect(console.page.get_by_label("Pictures with no row")).to_contain_text("0099.png")
    assert gallery.subjects() == {}
    console.press("Import")
    console.sees("2 subjects · 1 sample")
    assert ok(api.get(f"{gallery.path}/subjects/0042"))["metadata"] == {"Name": "Ada", "Team": HOSTILE}
    assert ok(api.get(f"{gallery.path}/subjects/0043"))["display_name"] == "Søren"
    console.tab("Try")
    console.choose("Choose a picture", upload("probe.png", crop(0)))
    console.sees_verdict("Ada")
    console.sees(HOSTILE)


def test_an_upload_goes_on_when_its_tab_is_left_and_its_report_waits(console, api):
    gallery = api.gallery()
    console.open(gallery, "enroll")
    held = console.hold("**/import", "POST")
    console.choose("Choose an archive", upload("people.zip", archive_of("face_crop", range(2))))
    console.tab("Subjects")
    held().continue_()
    console.sees("Its report is on the Enrol tab")
    console.tab("Enrol")
    expect(console.page.locator(".figures b").first).to_have_text("8")
    console.tab("Jobs")
    console.press("Report")
    expect(console.front.locator(".figures b").first).to_have_text("8")


def test_the_webcam_gives_a_knuckle_gallery_pictures_of_its_shape(console, api):
    gallery = api.gallery("knuckle", subjects=1)
    console.allow_webcam()
    console.open(gallery, "enroll")
    console.type("Subject’s name", "Ada")
    console.press("Start the webcam")
    console.press("Take 5 pictures")
    image = console.page.locator(".files img").first
    expect(image).not_to_have_js_property("naturalWidth", 0)
    assert image.evaluate("image => image.naturalWidth / image.naturalHeight") == 2
    console.press("Cancel")
    console.sees("Stopped before the other")


def test_vectors_are_enrolled_typed_or_from_a_file_and_then_tried(console, api):
    gallery = api.gallery("vector", subjects=3)
    console.open(gallery, "enroll")
    console.type("Subject’s name", "typed")
    console.type("Vectors", "1, 2, three")
    console.press("Enrol")
    console.sees("“three” is not a number")
    console.type("Vectors", "\n".join(" ".join(map(str, picture("vector", 7, take))) for take in range(3)))
    console.press("Enrol")
    console.sees("Enrolled 3 new vectors")
    console.type("Subject’s name", "filed")
    console.choose("Choose .npy files", upload("any.npy", npy([picture("vector", 8, take) for take in range(2)])))
    console.sees("5 subjects · 17 samples")
    console.tab("Try")
    console.type("One vector", "1 2 3")
    console.press("Classify")
    console.sees("The vector has 3 values")
    console.lacks("Upload 0")
    console.type("One vector", str(picture("vector", 7, 9)))
    console.press("Classify")
    expect(console.page.locator(".candidates .name").first).to_have_text("typed")
    assert gallery.subjects()["filed"] == 2


def test_a_researchers_set_is_imported_as_an_archive(console, api):
    gallery, file = api.gallery("vector"), io.BytesIO()
    np.savez(file, fea=[picture("vector", n // 2, n) for n in range(6)], gnd=[1, 1, 2, 2, 3, 3])
    console.open(gallery, "enroll")
    console.choose("Choose an archive", upload("set.npz", file.getvalue()))
    console.sees("3 subjects · 6 samples")
