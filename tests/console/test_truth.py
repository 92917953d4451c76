"""The pages follow the server, whoever changes it, and claim nothing before it is so."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import upload
from tests.support.pictures import archive_of, picture, zipped
from tests.support.server import ok

pytestmark = pytest.mark.slow


def start_erasing(console, gallery):
    console.open(gallery)
    console.page.locator(".tile").first.dblclick()
    expect(console.page.locator("dialog")).to_have_count(1)
    console.press("Erase the whole subject")
    console.sees("saved comparisons")


def test_an_erasure_is_announced_only_when_it_is_done_even_after_failed_polls(console, api):
    gallery, page = api.gallery(subjects=3, train={}), console.page
    start_erasing(console, gallery)
    console.press("Erase the subject")
    expect(page.locator("dialog")).to_have_count(0)
    page.context.set_offline(True)
    console.sees("The server is not answering")
    page.context.set_offline(False)
    console.sees("The subject has been erased.")
    assert not gallery.read()["erasure_pending"]
    console.lacks("Erasing")
    console.lacks("The server is not answering")
    page.reload()
    reference = page.locator(".status-bar a").inner_text()
    page.locator(".status-bar a").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text(f"Erased a subject doneReference {reference}")


def test_an_erasure_that_has_been_sent_does_not_pretend_that_it_can_be_cancelled(console, api):
    gallery = api.gallery(subjects=1)
    held = console.hold("**/subjects/s0", "DELETE")
    start_erasing(console, gallery)
    console.press("Erase the subject")
    request = held()
    expect(console.button("Cancel")).to_be_disabled()
    for _ in range(2):
        console.page.keyboard.press("Escape")
    expect(console.page.locator("dialog[open]")).to_have_count(2)
    request.continue_()
    console.sees("No subjects yet")


def test_a_name_that_another_admin_erases_leaves_the_enroll_tab(console, api):
    gallery = api.gallery()
    ok(gallery.enroll("Quenby", 0), 201)
    console.open(gallery, "enroll?subject=Quenby")
    console.choose("Choose pictures", upload("a.png", picture("face_crop", 0, 7)))
    console.sees("Enrolled 1 picture.")
    console.tab("Subjects")
    console.page.locator(".tile").click()
    console.page.get_by_role("link", name="Add samples").click()
    name = console.page.get_by_label("Subject’s name")
    expect(name).to_have_value("Quenby")
    newest = ok(api.get(f"{gallery.path}/subjects/Quenby"))["samples"][-1]
    ok(api.delete(f"{gallery.path}/samples/{newest['id']}"), 204)
    console.sees("A sample that has since been erased")
    ok(api.delete(f"{gallery.path}/subjects/Quenby"), 204)
    expect(name).to_have_value("")
    console.lacks("Quenby")
    assert "Quenby" not in console.page.url


def test_tiles_dialogs_and_jobs_show_what_somebody_else_has_done(console, api):
    gallery, page = api.gallery(subjects=1), console.page
    console.open(gallery)
    ok(gallery.enroll("Ann", 5), 201)
    expect(page.locator(".tile .name")).to_have_text(["Ann", "s0"])
    expect(page.get_by_role("link", name=gallery.name)).to_contain_text(f"{gallery.name}2")
    page.locator(".tile").first.click()
    console.press("Erase the whole subject")
    ok(gallery.enroll("Ann", 5, [8]), 201)
    expect(console.front).to_contain_text("5 samples")
    console.press("Cancel")
    ok(api.patch(f"{gallery.path}/subjects/Ann", json={"name": "Bo"}))
    expect(page.locator("dialog")).to_have_count(0)
    console.tab("Jobs")
    ok(gallery.load(("torn.zip", zipped({"a/1.png": b"torn", "b/1.png": b"torn"}))))
    expect(page.locator("tbody tr")).to_contain_text("torn.zip")
    expect(page.locator("tbody .badge.bad")).to_have_text("every file failed")
    ok(gallery.load(archive_of("face_crop", [7])))
    console.sees("3 subjects · 13 samples")


def test_models_follows_an_erasure_that_replaces_a_pinned_model(console, api):
    gallery = api.gallery(subjects=3, train={})
    ok(gallery.train())
    ok(api.post(f"{gallery.path}/models/1/activate"))
    console.open(gallery, "models")
    console.sees("Automatic retraining is suspended")
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    console.sees("Quality of model 3")
    expect(console.page.locator("tbody a")).to_have_text(["Model 3"])
    console.sees("trains itself again")


def test_try_wakes_up_when_somebody_is_enrolled_and_needs_no_training(console, api):
    gallery = api.gallery("knuckle")
    console.open(gallery, "try")
    console.sees("nobody to recognise yet")
    ok(gallery.enroll("Ann", 0), 201)
    console.choose("Choose a picture", upload("probe.png", picture("knuckle", 0, 9)))
    console.sees_verdict("Ann")
    expect(console.page.locator(".page-header")).to_contain_text("Model 1")
