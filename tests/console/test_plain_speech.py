"""What the console says is so, is in plain words, and is in sight."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.console.driving import photo, photo_gallery, upload
from tests.console.test_sightings import card
from tests.support.pictures import encoded, zipped
from tests.support.server import ok
from tests.support.sightings import recording, see

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 800}
LABELS = "(labels) => labels.map((label) => label.getBoundingClientRect().toJSON())"


def test_a_report_and_an_explanation_say_what_compares_the_faces(console, networked):
    gallery, page = photo_gallery(networked.api, ["Ann", "Bo", "Cy"]), console.page
    console.url = networked.url
    console.open(gallery, "models")
    console.sees("It compares faces by the face network alone.")
    console.tab("Try")
    console.choose("Choose a picture", upload("ann.png", photo(0)))
    console.sees("Compared by the face network alone.")
    console.sees("has no part in the score")
    ok(gallery.train({"method": "mnsmc", "false_match_rate": 1e-6}))
    console.sees("Compared by pixels alone.")
    errors = [float(row.split()[-1]) for row in page.locator(".errors li").all_inner_texts()]
    assert len(errors) == 3 and errors == sorted(errors)
    console.tab("Models")
    console.sees("They are not compared by a network")
    console.sees("train with the method Automatic")
    console.lacks("add the face networks")
    crops = networked.api.gallery("face_crop", subjects=3, train={})
    page.goto(f"{console.url}/#/galleries/{crops.name}/models")
    console.sees("It compares faces by texture and the face network together.")


def test_each_of_37_faces_is_numbered_in_rows_and_no_label_is_cut_off(console, networked):
    gallery, page = photo_gallery(networked.api, ["Ann"]), console.page
    crowd = Image.new("L", (8 * 200, 5 * 180))
    for place in range(37):
        scene = photo(place)
        x, y, width, height = ok(networked.api.post("/v1/detect", content=scene))["results"][0]["box"]
        left, top = x + width // 2 - 100, y + height - 175
        head = Image.open(io.BytesIO(scene)).crop((left, top, left + 200, top + 180))
        crowd.paste(head, (place % 8 * 200, place // 8 * 180))
    console.url = networked.url
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("crowd.png", encoded(crowd)))
    console.sees("of 37 faces recognised")
    expect(page.locator(".box bdi")).to_have_text([str(number) for number in range(1, 38)])
    labels, scene = page.locator(".box bdi").evaluate_all(LABELS), page.locator(".scene img").bounding_box()
    assert labels[7]["x"] > labels[6]["x"] and labels[8]["top"] > labels[7]["bottom"]
    assert max(label["bottom"] for label in labels) <= scene["y"] + scene["height"]
    results = ok(networked.api.post(f"{gallery.path}/classify?explain=true", content=encoded(crowd)))["results"]
    x, y, *_ = next(result["box"] for result in results if not result.get("explanation"))
    page.locator("button.box").nth((y + 40) // 180 * 8 + (x + 40) // 200).click()
    console.sees("Only 32 faces of one picture are explained.")


@pytest.mark.parametrize("tab", ["kiosk", "models"])
def test_on_a_phone_missing_networks_are_told_before_a_pages_form(console, api, tab):
    console.page.set_viewport_size(PHONE)
    console.open(api.gallery("face"), tab)
    expect(console.page.get_by_text("This server has no face networks")).to_be_in_viewport()


def test_on_a_phone_a_failure_and_a_question_are_plain_and_in_sight(console, api):
    gallery, page = photo_gallery(api, ["Ann Lee"]), console.page
    page.set_viewport_size(PHONE)
    console.open(gallery, "enroll")
    expect(page.get_by_text("This server has no face networks")).to_be_in_viewport()
    console.choose("Choose an archive", upload("torn.zip", zipped({"Bo/1.png": photo(1)})[:200]))
    expect(page.get_by_text("The archive is truncated or damaged")).to_be_in_viewport()
    console.lacks("Invalid request")
    files = {"ann lee/1.png": photo(0), "Bo/wall.png": encoded(Image.linear_gradient("L"))}
    console.choose("Choose an archive", upload("more.zip", zipped(files)))
    expect(page.get_by_label("Somebody else")).to_be_in_viewport()
    page.get_by_label("The same as Ann Lee").check()
    console.press("Continue")
    expect(page.locator(".report .figures")).to_be_in_viewport()
    expect(page.get_by_label("Failed")).to_contain_text("No face found")
    console.lacks("face_crop")
    page.goto(f"{console.url}/#/audit?gallery={gallery.name}&action=import")
    expect(page.locator("tbody tr").last).to_contain_text("Started an import")  # The torn one imported nothing.


def test_sightings_keep_their_order_and_the_trail_says_what_turning_them_off_did(console, api):
    gallery, page = recording(api, subjects=2), console.page
    day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=2)
    for subject, (name, first, last) in enumerate([("Zoë", 1, 5), ("Łukasz", 2, 3)]):
        ok(api.patch(f"{gallery.path}/subjects/s{subject}", json={"display_name": name}))
        first_seen, last_seen = ((day + timedelta(hours=hour)).isoformat() for hour in (first, last))
        see(gallery, subject, first_seen=first_seen, last_seen=last_seen)
    console.open(gallery, "sightings")
    expect(card(console, "Latest").locator("tbody tr")).to_contain_text(["11:00 AM to 12:00", "10:00 AM to 2:00"])
    console.type("Day", day.date().isoformat())
    expect(card(console, "Attendance").locator("tbody tr")).to_contain_text(["Łukasz", "Zoë"])
    console.press("Settings")
    console.type("Days to keep them", "1e9")
    console.press("Save")
    console.sees("“Days to keep them”: It must be at most")
    console.front.get_by_label("Keep sightings").uncheck()
    console.press("Save")
    console.press("Erase for good")
    console.sees("Sightings are off")
    page.goto(f"{console.url}/#/audit?gallery={gallery.name}&action=keep_sightings")
    expect(page.locator("tbody tr")).to_contain_text(["turned off, and all erased", "kept for 30 days"])
