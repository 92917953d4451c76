"""Every page, and the dialogs and reports that they lead to, as axe-core judges them."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.console.driving import photo, photo_gallery, upload
from tests.support.pictures import zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(
    ({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)}`))"""


@pytest.fixture
def axe():
    script = Path(os.environ.get("NEARSPAN_TEST_CLIENTS", ""), "node_modules/axe-core/axe.min.js")
    if not script.exists():
        pytest.skip("it needs axe-core: run .ci/install-clients FOLDER, and point NEARSPAN_TEST_CLIENTS at it")
    return script.read_text()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_axe_finds_no_violation(axe, console, api, scheme, width):
    gallery, page, found = photo_gallery(api, ["Ann", "Bo"]), console.page, set()
    ok(api.patch(gallery.path, json={"keep_sightings_days": 1}))
    ok(api.post(f"{gallery.path}/evaluate?wait=true"))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(axe)

    def check(content):
        expect(page.locator(content).filter(visible=True).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        found.update(page.evaluate(VIOLATIONS))

    page.goto(console.url)
    check("form")
    console.open(gallery)
    check(".tile img")
    page.locator(".tile").first.click()
    check(".samples img")
    console.press("Edit details")
    check("dialog input")
    console.press("Cancel")
    console.press("Erase the whole subject")
    check("dialog .portraits")
    page.goto(f"{console.url}/#/galleries/{gallery.name}/enroll")
    console.choose("Choose an archive", upload("more.zip", zipped({"ann/1.png": photo(0), "Cy/2.png": photo(2, 3)})))
    check(".report fieldset")
    page.get_by_label("The same as Ann").check()
    console.press("Continue")
    check(".report .figures")
    console.press("Choose the face")
    check("dialog .box")
    console.press("Close")
    console.tab("Try")
    console.choose("Choose a picture", upload("group.png", photo(0, 1, 2, 3, 4)))
    check(".crowd")
    expect(page.locator(".verdict h2")).to_be_in_viewport()
    tabs = {"Sightings": ".card", "Models": "td", "Compare": ".plot img", "Jobs": "td", "Manage": ".card"}
    for tab, content in tabs.items():
        console.tab(tab)
        check(content)
    for address, content in {"": ".gallery-card", "pictures": ".drop-zone", "keys": "h1", "audit": "td a"}.items():
        page.goto(f"{console.url}/#/{address}")
        check(content)
    assert sorted(found) == []
