import zipfile

import numpy as np
from playwright.sync_api import expect

from tests.console.driving import HOSTILE
from tests.support.pictures import npy, zipped
from tests.support.server import ok, problem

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
    console.type("Search by name", "0777")
    expect(names).to_have_text(["p00777", *(f"p0777{digit}" for digit in range(10))])
    console.type("Search by name", HOSTILE)
    console.sees("Nobody matches")
    console.press("Clear the search")
    expect(names.first).to_have_text("p00000")


def test_a_subject_is_renamed_merged_and_erased_only_after_confirming(console, api):
    gallery = api.gallery(subjects=2, train={"method": "nomr"})
    ok(gallery.enrol(HOSTILE, 2), 201)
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
    console.press("Erase")
    console.press("Cancel")
    assert gallery.subjects() == {HOSTILE: 8, "s1": 4}
    console.press("Erase")
    console.press("Erase the subject")
    expect(names).to_have_text(["s1"])
    names.first.click()
    console.press("Erase 2.png")
    console.press("Erase the sample")
    console.sees_pictures(".samples img", 3)
    console.press("Close")
    console.sees("1 subject · 3 samples")
    expect(console.page.get_by_text("Erasing…")).to_be_hidden()
    assert gallery.subjects() == {"s1": 3} and not gallery.read()["erasure_pending"]


def test_a_gallery_is_exported_and_erased_only_by_its_typed_name(console, api):
    gallery = api.gallery(subjects=1)
    console.open(gallery, "manage")
    with console.page.expect_download() as download:
        console.press("Download the export")
    with zipfile.ZipFile(download.value.path()) as export:
        assert len(export.namelist()) == 5 and "manifest.json" in export.namelist()
    console.press("Erase this gallery")
    console.type("Type its name to confirm", "another")
    console.press("Erase the gallery")
    assert gallery.read()["samples"] == 4
    console.type("Type its name to confirm", gallery.name)
    console.press("Erase the gallery")
    console.sees(f"Erased {gallery.name}")
    problem(api.get(gallery.path), 404, "gallery_not_found")
    expect(console.page.get_by_role("link", name=gallery.name)).to_have_count(0)
