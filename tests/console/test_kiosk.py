import io
import re
from urllib.parse import parse_qs

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nearspan import datasets
from tests.console.driving import FILM_SIZE, HOSTILE, Console, photo_gallery
from tests.console.tablet import Tablet, jpeg
from tests.support.server import Server, free_port, ok, problem, wait_until
from tests.support.sightings import keep

INVITATION = "Look at the camera"


def drawn(subject):
    return jpeg(datasets.photo(subject, 1).resize(FILM_SIZE))


def office(api):
    gallery = photo_gallery(api, ["0042", "0043", "0044"])
    ok(api.patch(f"{gallery.path}/subjects/0042", json={"display_name": HOSTILE}))
    ok(keep(gallery))
    return gallery


def recorded(tablet, count):
    return wait_until(lambda: len(found := tablet.sightings()) >= count and found, what="the sightings")


def test_a_visit_is_one_question_one_greeting_and_one_record(console, server, api):
    tablet = Tablet(console, office(api), liveness="off")
    tablet.says(INVITATION)
    assert tablet.page.url == f"{server.url}/kiosk" and tablet.page.evaluate("camera.locks") > 0
    tablet.show(drawn(0))
    tablet.says(f"Welcome, {HOSTILE}")
    assert "004" not in tablet.page.content()
    tablet.says("Thank you")
    assert len(tablet.questions) == 1 and tablet.questions[0]["combine"] == "true"
    assert [(one["subject"], one["source"]) for one in recorded(tablet, 1)] == [("0042", "front door")]
    assert parse_qs(tablet.made["link"].partition("#")[2])["key"][0] not in server.log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("turn", [{"rotation": 90}, {"rotation": 270, "flip": True}])
def test_a_camera_that_is_turned_sends_the_picture_as_it_is_shown(console, api, turn):
    tablet = Tablet(console, office(api), turn, liveness="off")
    tablet.says(INVITATION)
    with tablet.page.expect_request("**/classify?*"):
        frames = []
        tablet.page.on("request", lambda request: "/detect" in request.url and frames.append(request.post_data_buffer))
        tablet.show(drawn(1))
    sent, shown = (np.asarray(Image.open(io.BytesIO(file)).convert("L"), float) for file in (frames[-1], drawn(1)))
    assert np.abs(sent - shown).mean() < 2 < np.abs(sent - shown[:, ::-1]).mean()


@pytest.mark.slow
def test_in_and_out_are_asked_for_and_hold_for_one_visit(console, api):
    tablet = Tablet(console, office(api), liveness="off", direction="ask")
    tablet.show(drawn(1))
    tablet.linger()
    tablet.says("Press In or Out")
    assert tablet.questions == []
    console.press("Out")
    tablet.says("Goodbye, 0043")
    expect(tablet.page.locator("[aria-pressed=true]")).to_have_count(0)
    assert tablet.page.evaluate("document.fullscreenElement !== null")
    tablet.leave("Press In or Out")
    console.press("In")
    tablet.says(INVITATION)
    tablet.show(drawn(2))
    tablet.says("Welcome, 0044")
    assert {one["subject"]: one["direction"] for one in recorded(tablet, 2)} == {"0043": "out", "0044": "in"}


@pytest.mark.slow
def test_it_says_what_is_lost_comes_back_by_itself_and_stops_when_revoked(console, new_server):
    with new_server() as server:
        gallery = office(server.api)
        tablet, page = Tablet(console, gallery, liveness="off"), console.page

        def is_online():
            return [one["online"] for one in server.api.everything(f"{gallery.path}/sources")] == [True]

        tablet.says(INVITATION)
        assert is_online()
        page.evaluate("camera.refusal = 'NotFoundError'; camera.streams.at(-1).getTracks()[0].stop()")
        tablet.says("No camera was found")
        assert not is_online()
        page.evaluate("camera.refusal = null")
        tablet.says(INVITATION)
        page.evaluate("camera.frozen = true")
        tablet.says("The camera has stopped")
        page.evaluate("camera.frozen = false")
        tablet.says(INVITATION)

        wait_until(lambda: page.evaluate("caches.match('kiosk').then(Boolean)"), what="the offline copy")
        server.stop()
        tablet.says("The server cannot be reached")
        page.reload()
        tablet.says("The server cannot be reached")
        server.start()
        tablet.show(drawn(1))
        tablet.says("Welcome, 0043")

        ok(server.api.delete(f"/v1/keys/{tablet.made['key_id']}"), 204)
        tablet.says("This kiosk has been switched off")
        assert not page.evaluate("camera.streams.some((stream) => stream.active)")
        page.reload()
        tablet.says("This kiosk has been switched off")
        assert page.evaluate("camera.streams.length") == 0
        again = ok(server.api.post(f"{gallery.path}/kiosks", json={"name": "front door", "liveness": "off"}), 201)
        console.type("The kiosk’s link", again["link"])
        console.press("Start")
        tablet.says(INVITATION)


@pytest.mark.slow
def test_the_console_sets_up_a_kiosk_that_works_over_the_servers_own_https(browser, console, tmp_path):
    port = free_port()
    with Server(tmp_path, "--https", f"127.0.0.1:{port}", env={"NEARSPAN_HTTPS_NAMES": "nearspan.test"}) as server:
        console.url = server.url
        console.open(office(server.api), "kiosk")
        console.sees("A photo will pass")
        console.type("Where does it stand?", "side door")
        console.page.get_by_label("without a liveness check").check()
        console.press("Make its link")
        console.sees_pictures(".qr", 2)
        link = console.front.get_by_label("Link", exact=True).input_value()
        assert link.startswith(f"https://nearspan.test:{port}/kiosk#key=")
        # As a tablet that has passed the warning. The camera is the browser's own, showing the film.
        with browser.new_context(ignore_https_errors=True, permissions=["camera"]) as context:
            tablet = Console(context.new_page(), f"https://nearspan.test:{port}")
            tablet.page.goto(link)
            tablet.sees(re.compile("Welcome,|Not recognised"))
        assert [one["name"] for one in ok(server.api.get("/v1/keys"))["items"]] == ["side door"]


def test_without_https_the_page_says_how_to_get_it(console, server):
    console.url = server.url.replace("127.0.0.1", "nearspan.test")
    console.page.goto(f"{console.url}/kiosk")
    console.sees("The camera needs HTTPS")


@pytest.mark.slow
def test_at_a_real_camera_each_visit_is_one_record_and_a_print_is_none(
    console, networked, liveness_networks, shared_data
):
    def frames(folder, person):
        return [file.read_bytes() for file in sorted((shared_data / folder / person).glob("visit1-*"))]

    api, members = networked.api, {"w01": "Ada", "w02": "Bram", "w04": "Chidi"}
    gallery = api.gallery("face")
    for person, name in members.items():
        ok(api.post(f"{gallery.path}/enroll", params={"subject": person}, content=frames("webcam", person)[0]), 201)
        ok(api.patch(f"{gallery.path}/subjects/{person}", json={"display_name": name}))
    ok(gallery.train())
    ok(keep(gallery))
    tablet = Tablet(console, gallery)
    for person in members:
        tablet.show(*frames("prints", person))
        tablet.says("That did not look live")
        tablet.leave()
    assert tablet.sightings() == [] and len(tablet.questions) == len(members)
    for person, name in members.items():  # A queue: the picture is never empty.
        tablet.show(*frames("webcam", person)[1:])
        tablet.says(f"Welcome, {name}")
        tablet.linger()
    assert sorted(one["subject"] for one in recorded(tablet, len(members))) == [*members]
    assert [question["liveness"] for question in tablet.questions] == ["require"] * 2 * len(members)
    tablet.show(*frames("webcam", "w07"))
    tablet.says("Not recognised")
    assert not re.search("Ada|Bram|Chidi|w0", tablet.page.content())


@pytest.mark.slow
def test_a_hand_kiosk_must_be_told_that_photos_pass_and_then_greets(console, networked, hand_networks):
    gallery = networked.api.gallery("hand", 3, takes=2, train={})
    refused = networked.api.post(f"{gallery.path}/kiosks", json={"name": "door"})
    assert "a photo of it" in problem(refused, 422, "invalid_request")
    tablet = Tablet(console, gallery, liveness="off")
    tablet.says("Show the back of your hand")
    tablet.show(jpeg(datasets.hand(1, 9)))
    tablet.says("Welcome, s1")
    tablet.linger()
    assert len(tablet.questions) == 1
