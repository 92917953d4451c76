"""The keyboard, a phone's width, and both themes."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import upload
from tests.support.pictures import picture
from tests.support.server import KEY, ok

pytestmark = pytest.mark.slow
TABS = {"Subjects": ".tile", "Enrol": ".drop-zone", "Models": "td", "Compare": ".plot img", "Jobs": "td"}
TABS |= {"Sightings": ".empty", "Manage": ".card", "Try": ".drop-zone"}
MOST_TAB_STOPS = 400
# The least room that a tab has beside its word.
GAPS_BETWEEN_TABS = """Math.min(...[...document.querySelectorAll(".tabs a")].map((tab) => {
    const word = document.createRange();
    word.selectNode(tab.lastChild);
    return tab.offsetWidth - word.getBoundingClientRect().width;
}))"""
BRIGHTNESS = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(MOST_TAB_STOPS):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def test_the_keyboard_alone_signs_in_browses_renames_and_tries(console, api):
    gallery = api.gallery(subjects=3)
    page, keys, tiles = console.page, console.page.keyboard, console.page.locator(".tile")
    page.goto(f"{console.url}/#/galleries/{gallery.name}/")
    expect(page.get_by_label("API key")).to_be_focused()
    keys.type(f"{KEY}\n")
    tab_to(page, console.button("Skip to the content"))
    keys.press("Enter")
    tab_to(page, tiles.first)
    keys.press("ArrowRight")
    keys.press("Enter")
    expect(page.get_by_role("dialog", name="s1")).to_be_visible()
    keys.press("Escape")
    expect(tiles.nth(1)).to_be_focused()
    keys.press("Enter")
    tab_to(page, console.button("Rename or merge"))
    keys.press("Enter")
    expect(page.get_by_label("New name")).to_be_focused()
    keys.press("ControlOrMeta+a")
    keys.type("Zoe\n")
    expect(tiles.last).to_contain_text("Zoe")
    tab_to(page, page.get_by_role("link", name="Try it"))
    keys.press("Enter")
    console.sees("Who is it?")
    tab_to(page, console.button("Choose a picture"))
    with page.expect_file_chooser() as chooser:
        keys.press("Enter")
    chooser.value.set_files(upload("probe.png", picture("face_crop", 1, 9)))
    console.sees_verdict("Zoe")


def test_no_page_is_wider_than_a_small_phone_even_with_the_longest_name(console, api):
    gallery, page = api.gallery("knuckle", subjects=2), console.page
    ok(gallery.enroll("W" * 200, 2), 201)
    ok(gallery.train())
    ok(api.post(f"{gallery.path}/evaluate?wait=true"))
    page.set_viewport_size({"width": 320, "height": 568})
    console.open(gallery)

    def fits(content):
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0, page.url

    for tab, content in TABS.items():
        console.tab(tab)
        fits(content)
    console.choose("Choose a picture", upload("probe.png", picture("knuckle", 2, 9)))
    fits(".errors")
    expect(page.locator(".verdict h2")).to_be_in_viewport()
    assert page.evaluate(GAPS_BETWEEN_TABS) >= 8
    for link, content in {"Audit trail": "td", "Without a gallery": ".drop-zone", "Overview": ".gallery-card"}.items():
        console.press("Menu")
        page.get_by_role("link", name=link).click()
        fits(content)


def test_the_theme_follows_the_system_until_it_is_switched(console):
    page = console.page
    page.emulate_media(color_scheme="dark")
    console.open()
    assert page.evaluate(BRIGHTNESS) < 40
    console.press("Switch between light and dark")
    page.reload()
    console.sees("Overview")
    assert page.evaluate(BRIGHTNESS) > 220
