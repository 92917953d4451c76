import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from nearspan import datasets
from tests.console.driving import FILM_SIZE, HOSTILE, photo, photo_gallery, upload
from tests.support.pictures import encoded
from tests.support.server import ok

pytestmark = pytest.mark.slow
ORIENTATION, TURN_RIGHT = 0x0112, 6
BOX_AND_VIDEO = "['.box', 'video'].map((part) => document.querySelector(part).getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def gallery(server):
    return photo_gallery(server.api, ["Ada", HOSTILE, "Chidi"])


def test_each_face_has_its_box_candidates_and_explanation(console, api, gallery):
    answer = ok(api.post(f"{gallery.path}/classify", content=photo(0, 1)))
    page = console.page
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("pair.png", photo(0, 1)))
    for result in answer["results"]:
        console.press(result["subject"])
        console.sees_verdict(result["subject"])
        expect(page.locator(".candidates b")).to_have_text([f"{c['score']:.2f}" for c in result["candidates"]])
        console.sees_pictures(".candidates img", 3)
        expect(page.locator(".errors .name").first).to_have_text(result["subject"])
    assert {result["subject"] for result in answer["results"]} == {"Ada", HOSTILE}
    console.sees(f"threshold {answer['threshold']:.2f}")


def test_a_box_lies_on_the_face_of_a_photo_that_is_stored_sideways(console, api, gallery):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ORIENTATION] = TURN_RIGHT
    datasets.photo(0, 9).transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", exif=exif)
    wanted = ok(api.post(f"{gallery.path}/classify", content=file.getvalue()))["results"][0]["box"]
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("phone.jpg", file.getvalue()))
    console.sees_verdict("Ada")
    box, image = (console.page.locator(part).bounding_box() for part in (".box", ".scene img"))
    across, down = 320 / image["width"], 240 / image["height"]
    drawn = [(box["x"] - image["x"]) * across, (box["y"] - image["y"]) * down, box["width"] * across]
    assert drawn == pytest.approx(wanted[:3], abs=1) and across == pytest.approx(down, rel=0.01)


def test_the_chosen_face_stays_chosen_and_its_enrollment_can_be_undone(console, api):
    gallery, page = photo_gallery(api, ["Ada"]), console.page
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("pair.png", photo(4, 5)))
    chosen, other = page.locator(".box[aria-pressed=true]"), page.locator(".box[aria-pressed=false]")
    other.click()
    place = chosen.bounding_box()["x"]
    with page.expect_response("**/classify?*"):
        page.get_by_label("Threshold").select_option("0.001")
    console.press("Enrol it…")
    expect(console.front.get_by_role("img", name="What will be enrolled")).to_be_visible()
    console.type("Subject’s name", "Freya")
    console.press("Enrol")
    console.sees_verdict("Freya")
    expect(chosen).to_have_text("Freya")
    assert chosen.bounding_box()["x"] == place
    expect(console.button("Enrol it…")).to_have_count(0)
    console.press("Undo")
    console.sees("1 subject · 4 samples")
    console.lacks("Freya")
    assert gallery.subjects() == {"Ada": 4} and chosen.bounding_box()["x"] == place


def test_a_live_box_lies_on_the_face_in_the_mirrored_webcam(console, api, gallery):
    console.allow_webcam()
    console.open(gallery, "try")
    console.press("Start the webcam")
    console.sees_verdict("Ada")
    console.page.evaluate("document.querySelector('video').pause()")
    for _ in range(3):  # Frames from before the pause may still be on their way.
        with console.page.expect_response("**/classify*") as answered:
            pass
    x, y, width, _ = answered.value.json()["results"][0]["box"]
    drawn, scene = console.page.evaluate(BOX_AND_VIDEO)
    scale = FILM_SIZE[0] / scene["width"]
    found = [(drawn["x"] - scene["x"]) * scale, (drawn["y"] - scene["y"]) * scale, drawn["width"] * scale]
    assert found == pytest.approx([FILM_SIZE[0] - x - width, y, width], abs=1.5)


def test_no_face_a_bad_file_and_a_format_that_browsers_lack_are_each_explained(console, gallery):
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("wall.png", encoded(Image.linear_gradient("L"))))
    console.sees_verdict("No face found")
    console.choose("Choose another picture", upload("notes.png", b"not a picture"))
    expect(console.page.get_by_role("alert")).to_contain_text("notes.png")
    console.choose("Choose another picture", upload("ada.pgm", encoded(datasets.photo(0, 9), "PPM")))
    console.sees("This browser cannot show ada.pgm")
    console.sees_verdict("Ada")


def test_a_stranger_is_never_shown_as_recognised(console, api):
    console.open(api.gallery("knuckle", subjects=3, train={}), "try")
    console.choose("Choose a picture", upload("stranger.png", encoded(datasets.knuckle(40, 0))))
    console.sees_verdict("Unknown")
    console.page.get_by_label("Threshold").select_option(label="Always name the best candidate")
    console.sees("Only a guess")
    expect(console.page.locator(".verdict.good")).to_have_count(0)
    console.press("Enrol it…")
    expect(console.front.get_by_label("Subject’s name")).to_have_value("")
