import re

import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE, photo, photo_gallery, upload
from tests.support.server import KEY, Server, ok

pytestmark = pytest.mark.slow
COUNT_LIVE_TRACKS = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices), streams = [];
    navigator.mediaDevices.getUserMedia = async (wanted) => streams[streams.push(await open(wanted)) - 1];
    window.liveStreams = () => streams.filter((stream) => stream.active).length;
"""


def test_a_newcomer_is_led_from_nothing_to_their_recognised_face(console, tmp_path):
    with Server(tmp_path) as fresh:
        console.url = fresh.url
        console.allow_webcam()
        console.page.add_init_script(COUNT_LIVE_TRACKS)
        console.open()
        console.sees("Ordinary photos or a webcam")
        console.sees("This server has no face networks")
        console.type("Gallery name", "staff")
        console.press("Make the gallery")
        console.type("Subject’s name", HOSTILE)
        console.press("Start the webcam")
        console.press("Take 5 pictures")
        console.sees(re.compile(r"Enrolled \d pictures"))
        console.page.get_by_role("link", name="Try it").click()
        console.sees("Who is it?")
        assert console.page.evaluate("liveStreams()") == 0
        console.press("Start the webcam")
        console.sees_verdict(HOSTILE)
        expect(console.page.locator(".box")).to_have_text(HOSTILE)
        assert console.page.evaluate("liveStreams()") == 1
        console.press("Take this picture")
        console.sees_pictures(".explained img", 2)
        assert console.page.evaluate("liveStreams()") == 0
        (subject,) = fresh.api.everything("/v1/galleries/staff/subjects")
        assert subject["name"] == HOSTILE and subject["sample_count"] >= 4


def test_the_key_is_asked_for_once_and_kept_beyond_the_tab_only_on_request(console):
    page = console.page
    page.goto(console.url)
    console.sees("admin.key")
    for wrong in ("not-the-key-of-this-server", "ключ"):
        console.type("API key", wrong)
        console.press("Continue")
        console.sees("That key does not work")
    console.open()
    page.reload()
    console.sees("Overview")
    assert page.evaluate("localStorage.length") == 0
    console.press("Forget the key")
    assert page.evaluate("sessionStorage.length") == 0
    page.get_by_label("Remember it").check()
    console.type("API key", KEY)
    console.press("Continue")
    console.sees("Overview")
    another = page.context.new_page()
    another.goto(console.url)
    expect(another.get_by_role("link", name="Overview")).to_be_visible()


def test_a_page_without_https_says_how_to_get_the_webcam_and_still_takes_files(console, server, api):
    gallery = photo_gallery(api, ["Ada"])
    console.url = f"http://nearspan.test:{server.port}"
    console.open(gallery, "enroll")
    console.sees("The webcam needs HTTPS")
    console.sees("--https 8443")
    console.type("Subject’s name", "Bram")
    console.choose("Choose pictures", upload("bram.png", photo(1)))
    console.sees("Enrolled 1 picture.")
    console.tab("Try")
    console.sees("The webcam needs HTTPS")


def test_a_refused_webcam_says_how_to_allow_it(console, api):
    console.page.context.grant_permissions([])
    console.open(api.gallery("face"), "enroll")
    console.press("Start the webcam")
    console.sees("Allow the camera for this site")


def test_each_tab_of_an_empty_gallery_says_what_to_do(console, api):
    console.open(api.gallery())
    advice = {"Subjects": "Enrol the first", "Models": "Enrol a subject first", "Try": "Enrol a subject, then"}
    for tab, text in {
        **advice,
        "Compare": "press Compare",
        "Jobs": "No jobs yet",
        "Sightings": "Sightings are off",
    }.items():
        console.tab(tab)
        console.sees(text)
    console.tab("Models")
    console.press("Train")
    console.sees("Enrol at least one")


def test_a_lost_connection_and_a_missing_gallery_have_a_way_on(console, api):
    gallery = api.gallery(subjects=1)
    console.open(gallery, "jobs")
    console.page.context.set_offline(True)
    console.page.get_by_role("link", name="Subjects").click()
    console.sees("The server cannot be reached")
    console.page.context.set_offline(False)
    console.press("Try again")
    expect(console.page.locator(".tile")).to_have_count(1)
    ok(api.delete(gallery.path), 204)
    console.sees("No such gallery")
    console.sees("See the galleries")
