import pytest

from tests.support.server import ok, wait_until

pytestmark = pytest.mark.slow


def test_a_camera_is_seen_to_go_offline_and_can_be_forgotten_with_sightings_off(console, api):
    gallery, name = api.gallery("vector"), "<b>gate</b>"
    ok(api.post(f"{gallery.path}/sources", json={"name": name}), 204)
    console.open(gallery, "sightings")
    row = console.page.get_by_role("row").filter(has_text=name)
    row.get_by_text("online").wait_for()
    ok(api.post(f"{gallery.path}/sources", json={"name": name, "online": False}), 204)
    row.get_by_text("offline").wait_for()
    row.get_by_role("button").click()
    console.page.get_by_role("button", name="Forget it").click()
    wait_until(lambda: not api.everything(f"{gallery.path}/sources"), 30)
