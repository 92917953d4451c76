import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE
from tests.support.pictures import npy, zipped
from tests.support.server import ok, problem

pytestmark = pytest.mark.slow
CROWD = 10_000
AWKWARD = "50% a?b#c&d\\e"


def test_ten_thousand_subjects_scroll_and_search_with_a_screenful_of_tiles(console, api):
    gallery, vectors = api.gallery("vector"), np.random.default_rng(0).normal(size=(CROWD, 1, 4))
    ok(gallery.load(zipped({f"p{number:05}/v.npy": npy(vector) for number, vector in enumerate(vectors)})))
    page, names = console.page, console.page.locator(".tile .name")
    console.open(gallery)
    expect(names.first).to_have_text("p00000")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(names.last).to_have_text("p09999")
    expect(names.last).to_be_in_viewport()
    page.mouse.wheel(0, -500)
    expect(names.last).not_to_be_in_viewport()
    shown = names.all_text_contents()
    assert len(shown) < 120 and shown == [f"p{int(shown[0][1:]) + step:05}" for step in range(len(shown))]
    console.type("Search", "0777")
    expect(names).to_have_text(["p00777", *(f"p0777{digit}" for digit in range(10))])
    console.type("Search", HOSTILE)
    console.sees("Nobody matches")
    console.press("Clear the search")
    expect(names.first).to_have_text("p00000")


def test_a_subject_is_renamed_merged_and_erased_only_after_confirming(console, api):
    gallery = api.gallery(subjects=2, train={"method": "nomr"})
    ok(gallery.enroll(HOSTILE, 2), 201)
    names = console.page.locator(".tile .name")
    console.open(gallery)
    console.sees_pictures(".tile img", 3)

    def rename(old, new):
        names.get_by_text(old, exact=True).click()
        console.press("Rename or merge")
        console.type("New name", new)
        console.press("Rename")

    rename("s0", AWKWARD)
    expect(names).to_have_text([AWKWARD, HOSTILE, "s1"])
    rename(AWKWARD, HOSTILE)
    console.sees(f"Merge into {HOSTILE}?")
    assert AWKWARD in gallery.subjects()
    console.press("Merge")
    expect(names).to_have_text([HOSTILE, "s1"])
    names.first.click()
    console.sees_pictures(".samples img", 8)
    console.press("Erase the whole subject")
    console.press("Cancel")
    assert gallery.subjects() == {HOSTILE: 8, "s1": 4}
    console.press("Erase the whole subject")
    console.press("Erase the subject")
    expect(names).to_have_text(["s1"])
    names.first.click()
    expect(console.button("Erase 2.png")).to_have_css("opacity", "1")
    console.press("Erase 2.png")
    expect(console.front.get_by_alt_text("2.png")).to_be_visible()
    console.press("Erase the sample")
    console.sees_pictures(".samples img", 3)
    console.press("Close")
    console.sees("1 subject · 3 samples")
    console.sees("2 erasures are done.")
    console.lacks("Erasing…")
    assert gallery.subjects() == {"s1": 3} and not gallery.read()["erasure_pending"]


def test_a_gallery_is_exported_and_erased_only_by_its_typed_name(console, api):
    gallery = api.gallery(subjects=1)
    ok(api.post("/v1/keys", json={"name": "side door", "role": "recognize", "galleries": [gallery.name]}), 201)
    console.open(gallery, "manage")
    with console.page.expect_download() as download:
        console.press("Download the export")
    with zipfile.ZipFile(download.value.path()) as export:
        assert len(export.namelist()) == 5 and "manifest.json" in export.namelist()
    console.press("Erase this gallery")
    console.sees("saved comparison")
    expect(console.front.locator(".notice")).to_contain_text("side door")
    console.type("Type its name to confirm", "another")
    console.press("Erase the gallery")
    assert gallery.read()["samples"] == 4
    console.type("Type its name to confirm", gallery.name)
    console.press("Erase the gallery")
    console.sees(f"The gallery {gallery.name} has been erased.")
    problem(api.get(gallery.path), 404, "gallery_not_found")
    expect(console.page.get_by_role("link", name=gallery.name)).to_have_count(0)


def test_details_are_edited_and_searched_and_a_subject_may_come_before_their_samples(console, api):
    gallery, names = api.gallery(subjects=1), console.page.locator(".tile .name")
    ok(api.put(f"{gallery.path}/subjects/s0", json={"metadata": {"floor": 3, "team": "Sales"}}))
    console.open(gallery)
    console.press("New subject")
    for label, text in {"Subject’s name": "0042", "Field": "Name", "Value": "Łukasz Wałęsa"}.items():
        console.type(label, text)
    console.press("Add the subject")
    console.sees("no samples")
    console.type("Search", "walesa")
    expect(names).to_have_text(["Łukasz Wałęsa", "0042"])
    console.type("Search", "")
    names.get_by_text("s0").click()
    expect(console.front.locator(".enrolled")).to_have_count(4)
    console.press("Edit details")
    console.front.get_by_label("Value").last.fill(HOSTILE)
    console.press("Save")
    expect(console.page.locator("dialog .pairs dd")).to_have_text(["3", HOSTILE])
    assert ok(api.get(f"{gallery.path}/subjects/s0"))["metadata"] == {"floor": 3, "team": HOSTILE}


def test_renaming_to_a_near_miss_offers_the_merge(console, api):
    gallery = api.gallery(subjects=2)
    console.open(gallery)
    console.page.locator(".tile").first.click()
    console.press("Rename or merge")
    console.type("New name", "S1")
    console.press("Rename")
    console.press("Yes, s1")
    console.press("Merge")
    console.sees("1 subject · 8 samples")
    console.page.goto(f"{console.url}/#/audit?gallery={gallery.name}")
    console.sees("since merged into")
    expect(console.page.locator("tbody")).not_to_contain_text("erased")
