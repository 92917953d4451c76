import pytest
from playwright.sync_api import expect

from tests.support.server import ok, wait_until
from tests.support.sightings import recording

pytestmark = pytest.mark.slow


def test_a_camera_is_seen_to_go_offline_and_can_be_forgotten_with_sightings_off(console, api):
    gallery, name = api.gallery("vector"), "<b>gate</b>"
    ok(api.post(f"{gallery.path}/sources", json={"name": name}), 204)
    console.open(gallery, "sightings")
    console.page.get_by_text("Cameras and kiosks").click()
    row = console.page.get_by_role("row").filter(has_text=name)
    row.get_by_text("online").wait_for()
    ok(api.post(f"{gallery.path}/sources", json={"name": name, "online": False}), 204)
    row.get_by_text("offline").wait_for()
    row.get_by_role("button").click()
    console.page.get_by_role("button", name="Forget it").click()
    wait_until(lambda: not api.everything(f"{gallery.path}/sources"), 30)


def test_many_cameras_are_counted_and_leave_attendance_in_sight_on_a_phone(console, api):
    gallery = recording(api)
    for number in range(12):
        ok(api.post(f"{gallery.path}/sources", json={"name": f"door {number}", "online": False}), 204)
    console.page.set_viewport_size({"width": 390, "height": 800})
    console.open(gallery, "sightings")
    expect(console.page.get_by_text("12 offline")).to_be_in_viewport()
    expect(console.page.get_by_role("heading", name="Attendance", exact=True)).to_be_in_viewport()
