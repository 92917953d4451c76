from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE, photo, photo_gallery
from tests.support.server import ok

pytestmark = pytest.mark.slow
TOKYO = ZoneInfo("Asia/Tokyo")  # The browser's, and not the server's.


def card(console, title):
    return console.page.locator("section.card", has=console.page.get_by_role("heading", name=title, exact=True))


def test_sightings_are_turned_on_show_as_they_come_and_make_the_days_attendance(console, api):
    gallery = api.gallery("knuckle", subjects=2, train={})
    console.open(gallery, "sightings")
    console.press("Turn them on…")
    console.type("Days to keep them", "7")
    console.press("Save")
    console.sees("Nobody has been seen yet")
    yesterday = datetime.now(TOKYO).date() - timedelta(days=1)
    for hour in (1, 17):
        ok(gallery.classify(0, source=HOSTILE, first_seen=datetime.combine(yesterday, time(hour), TOKYO).isoformat()))
    expect(card(console, "Latest").locator("tbody tr")).to_contain_text([f"s0{HOSTILE}"] * 2)
    console.type("Day", yesterday.isoformat())
    expect(card(console, "Attendance").locator("td")).to_contain_text(["s0", "1:00", "5:00", "2"])
    with console.page.expect_download() as download:
        console.press("attendance.csv")
    assert f"{yesterday},s0," in download.value.path().read_text()
    console.press("Settings")
    console.front.get_by_label("Keep sightings").uncheck()
    console.press("Save")
    console.sees("Every sighting and visitor will be erased")
    assert gallery.read()["keep_sightings_days"] == 7
    console.press("Erase for good")
    console.sees("Sightings are off")


def test_the_webcam_records_only_when_asked(console, api):
    gallery = photo_gallery(api, ["Ada"])
    ok(api.patch(gallery.path, json={"keep_sightings_days": 1}))
    console.allow_webcam()
    console.open(gallery, "try")
    console.press("Start the webcam")
    console.sees_verdict("Ada")
    assert api.everything(f"{gallery.path}/sightings") == []
    with console.page.expect_response("**/classify?source=*"):
        console.page.get_by_label("Record the webcam").check()
    console.tab("Sightings")
    expect(card(console, "Latest")).to_contain_text("console")


def test_a_visitor_is_named_or_dismissed(console, networked):
    api, gallery = networked.api, photo_gallery(networked.api, ["Ada"])
    ok(api.patch(gallery.path, json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    console.url = networked.url
    console.open(gallery, "sightings")

    def visit(subject):
        ok(api.post(f"{gallery.path}/classify?source=door&false_match_rate=1e-6", content=photo(subject)))
        console.page.locator(".visitors li").scroll_into_view_if_needed()  # Pictures load when they come into view.
        console.sees_pictures(".visitors .actions img", 1)
        return f"Visitor {api.everything(f'{gallery.path}/visitors')[0]['id'][-6:]}"

    console.press(f"Dismiss {visit(5)}")
    console.press("Erase the visitor")
    console.sees("No unknown face has been seen.")
    visitor = visit(6)
    card(console, "Latest").get_by_role("button", name=visitor).click()
    console.press(f"Name {visitor}")
    console.type("Subject’s name", "Freya")
    console.sees_pictures("dialog form .portraits img", 1)
    console.press("Enrol")
    console.sees("They are no longer a visitor.")
    expect(console.button("Undo the naming of Freya")).to_be_visible()
    console.sees("2 subjects · 5 samples")
    expect(card(console, "Latest")).to_contain_text("Freya")
