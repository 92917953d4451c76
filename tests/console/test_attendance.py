import zipfile
from datetime import datetime, time, timedelta

import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE
from tests.console.test_sightings import TOKYO, card
from tests.support.server import ok
from tests.support.sightings import recording, see

pytestmark = pytest.mark.slow


def test_a_clerk_on_a_phone_mends_a_day_and_saves_the_month(console, api):
    gallery, day = recording(api), datetime.now(TOKYO).date() - timedelta(days=2)
    ok(api.patch(f"{gallery.path}/subjects/s0", json={"display_name": "Łukasz"}))
    for subject, hour, direction in ((0, 9, "in"), (1, 10, "in"), (1, 20, "in")):
        see(gallery, subject, first_seen=datetime.combine(day, time(hour), TOKYO).isoformat(), direction=direction)
    console.page.set_viewport_size({"width": 390, "height": 844})
    console.open(gallery, "sightings")
    expect(console.page.get_by_role("heading", name="Attendance", exact=True)).to_be_in_viewport()
    rows = card(console, "Attendance").locator("tbody tr")
    console.type("Day", day.isoformat())
    expect(rows).to_contain_text(["No Out", "No Out"])

    console.press("Sightings of Łukasz")
    expect(console.front.locator("tbody tr")).to_have_count(1)
    console.press("Add a sighting")
    console.type("Time", "16:30")
    console.type("Note", HOSTILE)
    console.press("Add")
    expect(console.front.locator("tbody tr")).to_contain_text([HOSTILE, "door"])
    console.press("Close")
    expect(rows.first).to_contain_text("7.50 Corrected")

    console.press("Sightings of s1")
    expect(console.front.locator("tbody tr")).to_have_count(2)
    console.press("Correct")
    console.type("Who it was", "s2")
    console.press("Save")
    expect(console.front.locator("tbody tr")).to_have_count(1)
    console.press("Correct")
    console.press("Remove…")
    console.press("Remove the sighting")
    console.sees("They were not seen that day")
    console.press("Close")
    expect(rows).to_contain_text(["Łukasz", "s2"])

    console.page.get_by_label("Period").select_option("month")
    console.type("Month", f"{day:%Y-%m}")
    console.page.get_by_label("Show the absent").check()
    expect(rows).to_contain_text(["7.50", "s1", "1 without hours", "s3"])
    with console.page.expect_download() as download:
        console.press("attendance.xlsx")
    assert zipfile.is_zipfile(download.value.path())
    console.press("Days of Łukasz")
    expect(console.front.locator("tbody tr", has_text=day.isoformat())).to_contain_text("7.50")
    console.press("Close")
    console.type("Month", "2020-01")
    console.sees("That time has expired")
    console.press("Go to “Latest”")
    expect(console.page.get_by_role("heading", name="Latest")).to_be_in_viewport()


def test_a_nights_missing_punches_fall_on_the_right_date_and_show_with_their_own_shift(console, api):
    gallery, midnight = recording(api), datetime.combine(datetime.now(TOKYO) - timedelta(days=4), time(), TOKYO)
    for subject, hour, direction in ((0, -2, "in"), (0, 6, "out"), (0, 22, "in"), (1, 30, "out")):
        see(gallery, subject, first_seen=(midnight + timedelta(hours=hour)).isoformat(), direction=direction)
    console.open(gallery, "sightings")
    rows = card(console, "Attendance").locator("tbody tr")

    def add(subject, days, punch):
        console.type("Day", f"{midnight + timedelta(days=days):%Y-%m-%d}")
        console.press(f"Sightings of {subject}")
        expect(console.front.locator("tbody tr")).to_have_count(1)
        console.press("Add a sighting")
        console.type("Time", punch)
        console.press("Add")

    add("s1", 1, "22:30")
    console.sees("They were not seen that day")
    console.press("Close")
    add("s0", 0, "06:00")
    expect(console.front.locator("tbody tr")).to_contain_text(["6:00", "10:00"])
    console.press("Close")
    expect(rows).to_contain_text(["8.00", "7.50"])


def test_a_long_month_grows_on_request_and_one_person_is_found_by_their_display_name(console, api):
    gallery, day = recording(api), datetime.now(TOKYO).date() - timedelta(days=2)
    roster = "subject,Name\n" + "".join(f"{number},Clerk {number}\n" for number in range(100, 160)) + "s0,Zoë Adler\n"
    ok(api.post(f"{gallery.path}/import?wait=true", files={"roster": ("staff.csv", roster)}))
    for subject in ("s0", *map(str, range(100, 160))):
        punch = {"subject": subject, "first_seen": datetime.combine(day, time(9), TOKYO).isoformat()}
        ok(api.post(f"{gallery.path}/sightings", json=punch), 201)
    console.open(gallery, "sightings")
    attendance = card(console, "Attendance").first
    console.page.get_by_label("Period").select_option("month")
    console.type("Month", f"{day:%Y-%m}")
    expect(attendance.get_by_role("button", name="Days of")).to_have_count(50)
    console.page.route("**/totals?*", lambda route: route.abort())  # The month is not added up again.
    attendance.get_by_role("button", name="Show more").press("Enter")
    expect(console.button("Days of Clerk 150")).to_be_focused()
    console.page.unroute("**/totals?*")
    for words, answer in (("clerk", "Several subjects match"), ("nemo", "Nobody matches"), ("zoe", "Zoë Adler (s0)")):
        console.type("Only this person", words)
        console.page.keyboard.press("Enter")
        expect(attendance).to_contain_text(answer)
    expect(attendance.locator("tbody tr")).to_have_count(1)
    with console.page.expect_download() as download:
        console.press("attendance.csv")
    assert len(download.value.path().read_text().splitlines()) == 2
