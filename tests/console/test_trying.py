import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.cli import synthetic
from tests.console.driving import HOSTILE, photo, photo_gallery, upload
from tests.support.pictures import encoded
from tests.support.server import ok

ORIENTATION, TURN_RIGHT = 0x0112, 6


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
    synthetic.photo(0, 9).transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", exif=exif)
    wanted = ok(api.post(f"{gallery.path}/classify", content=file.getvalue()))["results"][0]["box"]
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("phone.jpg", file.getvalue()))
    console.sees_verdict("Ada")
    box, image = (console.page.locator(part).bounding_box() for part in (".box", ".scene img"))
    across, down = 320 / image["width"], 240 / image["height"]
    drawn = [(box["x"] - image["x"]) * across, (box["y"] - image["y"]) * down, box["width"] * across]
    assert drawn == pytest.approx(wanted[:3], abs=1) and across == pytest.approx(down, rel=0.01)


def test_one_face_of_a_picture_is_enrolled_under_a_name_and_recognised_at_once(console, api):
    gallery = photo_gallery(api, ["Ada"])
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("pair.png", photo(0, 5)))
    boxes = console.page.locator(".box")
    expect(boxes).to_have_count(2)
    max(boxes.all(), key=lambda box: box.bounding_box()["x"]).click()
    console.press("Enrol it…")
    console.type("Subject’s name", "Freya")
    console.press("Enrol")
    console.sees("2 subjects · 5 samples")
    expect(console.button("Freya")).to_be_visible()
    assert console.button("Ada").bounding_box()["x"] < console.button("Freya").bounding_box()["x"]


def test_no_face_a_bad_file_and_a_format_that_browsers_lack_are_each_explained(console, gallery):
    console.open(gallery, "try")
    console.choose("Choose a picture", upload("wall.png", encoded(Image.linear_gradient("L"))))
    console.sees_verdict("No face found")
    console.choose("Choose another picture", upload("notes.png", b"not a picture"))
    expect(console.page.get_by_role("alert")).to_contain_text("notes.png")
    console.choose("Choose another picture", upload("ada.pgm", encoded(synthetic.photo(0, 9), "PPM")))
    console.sees("This browser cannot show ada.pgm")
    console.sees_verdict("Ada")


def test_a_stranger_is_unknown_until_the_threshold_is_lifted(console, api):
    console.open(api.gallery("knuckle", subjects=3, train={}), "try")
    console.choose("Choose a picture", upload("stranger.png", encoded(synthetic.knuckle(40, 0))))
    console.sees_verdict("Unknown")
    console.page.get_by_label("Threshold").select_option(label="Always name the best candidate")
    console.sees("Recognised")
