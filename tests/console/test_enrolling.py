from playwright.sync_api import expect

from tests.console.driving import HOSTILE, photo, upload
from tests.support.pictures import archive_of, npy, picture, zipped
from tests.support.server import ok, wait_until


def crop(subject, take=0):
    return picture("face_crop", subject, take)


def make_folder(root, names):
    for subject, name in enumerate(names):
        (root / name).mkdir(parents=True)
        for take in range(2):
            (root / name / f"{take}.png").write_bytes(crop(subject, take))
    return root


def test_each_picture_that_fails_has_its_reason_and_stops_no_other(console, api):
    gallery = api.gallery()
    console.open(gallery, "enrol")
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
    console.open(gallery, "enrol")
    console.type("Subject’s name", "Bram")
    console.choose("Choose pictures", upload("pair.png", photo(0, 1)))
    console.press("Choose the face")
    console.press("Face 2")
    console.sees("Enrolled 1 picture.")
    ok(gallery.train())
    scores = [
        ok(api.post(f"{gallery.path}/classify", content=photo(subject)))["results"][0]["candidates"][0]["score"]
        for subject in (0, 1)
    ]
    assert scores[1] > scores[0]


def test_a_chosen_folder_is_imported_whatever_its_names(console, api, tmp_path):
    gallery, names = api.gallery(), [HOSTILE, "Zoë 李", "long " * 30 + "name"]
    folder = make_folder(tmp_path / "people", names)
    (folder / "Zoë 李" / "torn.png").write_bytes(crop(5)[:200])
    (folder / "notes.txt").write_text("not a picture")
    console.open(gallery, "enrol")
    console.choose("Choose a folder", folder)
    expect(console.page.locator(".figures b")).to_have_text(["6", "0", "1", "1"])
    expect(console.page.locator(".files li")).to_contain_text("Zoë 李/torn.png")
    assert gallery.subjects() == dict.fromkeys(names, 2)


def test_a_dropped_folder_is_read_to_its_end(console, api, tmp_path):
    gallery, names = api.gallery(), [f"p{number}" for number in range(105)]
    folder = make_folder(tmp_path / "people", names)
    console.open(gallery, "enrol")
    zone = console.page.locator(".drop-zone").bounding_box()
    devtools = console.page.context.new_cdp_session(console.page)
    dragged = {"x": zone["x"] + 20, "y": zone["y"] + 20}
    dragged["data"] = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, **dragged})
    console.sees("105 subjects · 210 samples")


def test_an_ambiguous_archive_asks_which_part_names_the_subject(console, api):
    gallery = api.gallery()
    files = {f"visit{v}/{name}/1.png": crop(s, v) for v in (1, 2) for s, name in enumerate(["ann", "bob", HOSTILE])}
    console.open(gallery, "enrol")
    console.choose("Choose an archive", upload("visits.zip", zipped(files)))
    console.sees("The first folder: 2 subjects")
    assert gallery.subjects() == {}
    console.page.get_by_label("The last folder: 3 subjects").check()
    console.press("Import")
    console.sees("3 subjects · 6 samples")
    assert gallery.subjects() == {"ann": 2, "bob": 2, HOSTILE: 2}


def test_loose_files_can_name_their_own_subjects(console, api):
    gallery = api.gallery()
    console.open(gallery, "enrol")
    files = [upload("ann_1.png", crop(0)), upload("ann_2.png", crop(0, 1)), upload("bob_1.png", crop(1))]
    console.choose("Choose pictures", files)
    console.press("Use the files’ names")
    console.sees("2 subjects · 3 samples")
    assert gallery.subjects() == {"ann": 2, "bob": 1}


def test_an_upload_goes_on_when_its_tab_is_left_and_its_report_waits(console, api):
    gallery, held = api.gallery(), []
    console.open(gallery, "enrol")
    console.page.route("**/import", lambda route: held.append(route))
    console.choose("Choose an archive", upload("people.zip", archive_of("face_crop", range(2))))
    console.tab("Subjects")
    wait_until(lambda: console.page.evaluate("1") and held)[0].continue_()
    console.sees("Its report is on the Enrol tab")
    console.tab("Enrol")
    expect(console.page.locator(".figures b").first).to_have_text("8")
    console.tab("Jobs")
    console.press("Report")
    expect(console.front.locator(".figures b").first).to_have_text("8")


def test_the_webcam_gives_a_knuckle_gallery_pictures_of_its_shape(console, api):
    gallery = api.gallery("knuckle", subjects=1)
    console.allow_webcam()
    console.open(gallery, "enrol")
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
    console.open(gallery, "enrol")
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
    console.press("Train now")
    console.type("One vector", str(picture("vector", 7, 9)))
    console.press("Classify")
    expect(console.page.locator(".candidates .name").first).to_have_text("typed")
    assert gallery.subjects()["filed"] == 2
