import pytest
from playwright.sync_api import expect

from tests.console.driving import upload
from tests.support.pictures import picture

pytestmark = pytest.mark.slow


@pytest.fixture
def server(hand_networks, networked):
    return networked


def test_try_shows_how_each_knuckle_matched_and_the_webcam_an_outline(console, api):
    console.allow_webcam()
    console.open(api.gallery("hand", 2, takes=1), "try")
    console.choose("Choose a picture", upload("hand.png", picture("hand", 1, 9)))
    console.sees_verdict("s1")
    console.sees_pictures(".knuckles img", 8)
    console.sees("Ring finger, middle knuckle")
    console.tab("Enrol")
    console.press("Start the webcam")
    expect(console.page.locator(".hand-outline")).to_be_visible()
    console.sees("Hold the back of either hand in the outline")
