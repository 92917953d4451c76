"""The page for pictures without a gallery."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.driving import photo, upload
from tests.support.pictures import picture

pytestmark = pytest.mark.slow


def open_page(console):
    console.open()
    console.page.get_by_role("link", name="Without a gallery").click()


def test_two_pictures_are_compared(console):
    open_page(console)
    console.page.get_by_label("What do they show?").select_option("knuckle")
    console.choose("Choose the first", upload("a.png", picture("knuckle", 0, 0)))
    for subject, verdict in ((0, "A match"), (1, "No match")):
        console.choose("Choose the second", upload("b.png", picture("knuckle", subject, 1)))
        console.sees_verdict(verdict)


def test_faces_are_found_without_networks_and_the_page_says_what_is_missing(console):
    open_page(console)
    console.choose("Choose a picture", upload("pair.png", photo(0, 1)))
    expect(console.page.locator(".box")).to_have_text(["Face 1", "Face 2"])
    console.sees("This server has no face networks")


def test_with_networks_the_overview_names_them_and_vectors_can_be_saved(console, networked):
    console.url = networked.url
    console.open()
    console.sees(networked.api.get("/v1/networks").json()["encoder"]["name"])
    console.page.get_by_role("link", name="Without a gallery").click()
    console.choose("Choose a picture", upload("one.png", photo(0)))
    expect(console.page.locator(".box i")).to_have_count(5)
    with console.page.expect_download() as download:
        console.press("Download their vectors")
    (face,) = json.loads(download.value.path().read_text())["results"]
    assert len(face["vector"]) >= 64
