"""Every page, dialog and report, used by the keyboard alone and judged by axe-core."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.console.driving import photo, photo_gallery, upload
from tests.console.keyboard import KeyboardConsole
from tests.console.tablet import Tablet
from tests.support.pictures import zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def axe():
    script = Path(os.environ.get("NEARSPAN_TEST_CLIENTS", ""), "node_modules/axe-core/axe.min.js")
    if not script.exists():
        pytest.skip("it needs axe-core: run .ci/install-clients FOLDER, and point NEARSPAN_TEST_CLIENTS at it")
    return script.read_text()


@pytest.fixture(scope="module")
def server(unstarted):
    """Its own, since Tab would have to pass all the other tests' galleries and keys."""
    with unstarted() as running:
        yield running


@pytest.fixture(params=[("light", 1280), ("dark", 390)], ids=["desk", "phone"])
def user(request, axe, console):
    scheme, width = request.param
    console.page.emulate_media(color_scheme=scheme)
    console.page.set_viewport_size({"width": width, "height": 800})
    console.page.add_init_script(axe)
    console.__class__ = KeyboardConsole
    return console


def test_subjects(user, api):
    gallery = api.gallery(subjects=3, takes=2)
    for name, team in (("s0", "IT"), ("s1", "HR")):
        ok(api.put(f"{gallery.path}/subjects/{name}", json={"metadata": {"team": team}}))
    user.open(gallery)
    user.judge(".tile img")
    user.look_into("New subject", "input")
    user.page.locator(".tile").first.press("Enter")
    user.judge(".samples img")
    for button in ("Edit details", "Display name and last day", "Retire", "Erase the whole subject"):
        user.look_into(button, "form")
    user.press("Erase 1.png")
    user.judge(".portraits")
    user.press("Erase the sample")
    user.judge("text=1 sample")
    user.press("Rename or merge")
    user.type("New name", "S1")
    user.press("Rename")
    user.judge(".files")
    user.press("Yes, s1")
    user.judge("fieldset")
    user.press("Merge")
    user.sees("2 subjects")
    expect(user.page.locator(".tile").first).to_be_focused()
    user.press("Dismiss")
    user.lacks("has been erased")
    user.judge(".tile")


def test_enrolling_and_trying(user, api):
    gallery = photo_gallery(api, ["Ann", "Bo"])
    user.allow_webcam()
    user.open(gallery, "enroll")
    user.judge(".drop-zone")
    user.choose("Choose an archive", upload("more.zip", zipped({"ann/1.png": photo(0), "Cy/2.png": photo(2, 3)})))
    user.judge(".report fieldset")
    user.page.get_by_label("The same as Ann").press("Space")
    user.press("Continue")
    user.judge(".report .figures")
    user.press("Choose the face")
    user.judge(".box")
    user.press("Face 1")
    user.judge("text=Chosen afterwards")
    user.press("Dismiss this report")
    user.choose("Choose a roster", upload("staff.csv", b"subject,Name\nAnn,Ann Lee\n"))
    user.press("Import it without pictures")
    user.judge(".report select")
    user.press("Import")
    user.look_into("Retire 2 leavers…", ".files")
    user.choose("Choose pictures", upload("a.png", photo(4)))
    user.judge("text=Use the files’ names")
    user.escape()
    user.press("Start the webcam")
    user.judge("video")
    user.press("Stop the webcam")
    user.judge(".stage.off")
    user.follow("Try")
    user.choose("Choose a picture", upload("group.png", photo(0, 1, 5)))
    expect(user.page.locator(".verdict h2")).to_be_in_viewport()
    user.judge(".crowd")
    user.page.locator("button.box").last.press("Enter")
    expect(user.page.locator("button.box").last).to_be_focused()
    user.press("Enrol it…")
    user.judge("canvas")
    user.type("Subject’s name", "Di")
    user.press("Enrol")
    user.sees_verdict("Di")
    gallery.settle()  # Each new model's answer is drawn anew, and a walk needs its controls to stay.
    user.sees(f"· model {gallery.read()['model']}")
    user.judge("text=Undo")


def test_models_comparisons_and_jobs(user, api):
    gallery = api.gallery("vector", subjects=3, train={})
    ok(gallery.load(zipped({"s9/torn.npy": b"torn"})))
    ok(api.post(f"{gallery.path}/evaluate?wait=true"))
    user.open(gallery, "models")
    user.page.get_by_text("Settings", exact=True).press("Enter")
    user.judge("td")
    user.press("Train")
    expect(user.page.get_by_role("heading", name="Quality of model 2")).to_be_in_viewport()
    user.look_into("Delete model 2", "form")
    user.press("Serve model 1")
    user.press("Serve it")
    user.judge("text=retraining is suspended")
    user.follow("Compare")
    user.judge(".plot img")
    user.look_into("Add a recipe", "select")
    user.follow("Jobs")
    user.judge("td")
    user.look_into("Report", ".figures")
    user.follow("Results")
    user.judge(".plot img")
    user.follow("Manage")
    user.judge(".card")
    user.look_into("Erase this gallery", "input")


def test_sightings_and_visitors(user, networked):
    api, gallery = networked.api, photo_gallery(networked.api, ["Ada"])
    user.url = networked.url
    user.open(gallery, "sightings")
    user.press("Turn them on…")
    user.front.get_by_label("Keep unknown faces").press("Space")
    user.judge("form")
    user.press("Save")
    user.judge("text=Nobody has been seen yet")
    ok(api.post(f"{gallery.path}/classify?source=door&liveness=off&false_match_rate=1e-6", content=photo(5)))
    ok(api.post(f"{gallery.path}/sightings", json={"subject": "Ada", "first_seen": datetime.now(UTC).isoformat()}), 201)
    visitor = f"Visitor {api.everything(f'{gallery.path}/visitors')[0]['id'][-6:]}"
    for shown in ("Sightings of Ada", f"Name {visitor}"):
        expect(user.button(shown)).to_be_visible()
    expect(user.button("Correct")).to_have_count(2)
    user.page.get_by_text("Cameras and kiosks").press("Enter")
    user.sees(re.compile("^(online|quiet)$"))
    user.judge(".visitors li")
    user.look_into("Add a sighting", "form")
    user.look_into(visitor, ".visitors img")
    user.look_into(f"Name {visitor}", "form")
    user.press(f"Dismiss {visitor}")
    user.press("Erase the visitor")
    user.sees("The visitor has been erased.")
    user.judge("text=No unknown face has been seen.")
    user.page.get_by_label("Period").select_option("month")
    user.press("Days of Ada")
    user.judge("td")
    user.front.get_by_role("button", name="Sightings of").press("Enter")
    user.press("Correct")
    user.look_into("Remove…", "text=Remove the sighting")
    user.type("Note", "She had left.")
    user.press("Save")
    user.judge("text=She had left.")
    expect(user.button("Correct")).to_be_focused()


def test_the_servers_own_pages(user, api):
    for other in api.everything("/v1/galleries"):
        ok(api.delete(f"/v1/galleries/{other['name']}"), 204)
    user.page.goto(user.url)
    user.judge("form")
    user.open()
    user.judge(".welcome")
    gallery = api.gallery("knuckle")
    user.judge(".gallery-card")
    user.look_into("New gallery", "fieldset")
    user.page.goto(f"{user.url}/#/keys")
    user.press("New key")
    user.type("What is it for?", gallery.name)
    user.front.get_by_label("All, and those").press("Space")
    user.judge("fieldset")
    user.press("Make the key")
    user.judge(".secret")
    user.press("Done")
    user.page.goto(f"{user.url}/#/audit?gallery={gallery.name}")
    user.judge("strong:text('Made a gallery')")
    user.page.goto(f"{user.url}/#/pictures")
    user.choose("Choose the first", upload("one.png", photo(1)))
    user.choose("Choose the second", upload("two.png", photo(0, 1)))
    user.judge(".verdict")
    user.choose("Choose a picture", upload("two.png", photo(0, 1)))
    user.judge(".files")


def test_the_kiosk(user, api):
    gallery = photo_gallery(api, ["Ann"])
    user.open(gallery, "kiosk")
    user.type("Where does it stand?", "door")
    user.page.get_by_label("Run this kiosk without").press("Space")
    user.judge("form")
    user.look_into("Make its link", "img.qr")
    user.page.goto(f"{user.url}/kiosk")
    user.judge("form", has_focus=False)
    user.page.goto("about:blank")
    tablet = Tablet(user, gallery, liveness="off", direction="ask")
    tablet.says("Press In or Out")
    user.judge("button", has_focus=False)
    user.press("In")
    expect(user.button("In")).to_have_attribute("aria-pressed", "true")
    user.judge("button")


def test_the_focus_stays_where_a_page_is_drawn_again(console, api):
    gallery, page = api.gallery("vector", subjects=1), console.page
    keys = [ok(api.post("/v1/keys", json={"name": f"{gallery.name} {n}", "role": "enroll"}), 201) for n in range(2)]
    console.open()
    for link in (".nav-link", ".gallery-card"):
        page.locator(link, has_text=gallery.name).focus()
        ok(gallery.enroll(link, len(link)), 201)
        count = str(gallery.read()["subjects"])
        expect(page.locator(link, has_text=gallery.name).locator("small, .hint")).to_contain_text(count)
        expect(page.locator(link, has_text=gallery.name)).to_be_focused()
    page.goto(f"{console.url}/#/keys")
    console.button(f"Revoke {keys[0]['name']}").focus()
    ok(api.delete(f"/v1/keys/{keys[0]['id']}"), 204)
    console.lacks(keys[0]["name"])
    expect(page.locator("tr:focus")).to_have_count(1)
