import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE, upload
from tests.support.pictures import picture
from tests.support.server import Api, ok, problem

pytestmark = pytest.mark.slow


def make_key(api, role, galleries):
    return ok(api.post("/v1/keys", json={"name": role, "role": role, "galleries": galleries}), 201)


def test_a_key_is_made_shown_once_edited_and_revoked(console, server, api):
    gallery, other = api.gallery(), api.gallery()
    console.open()
    console.page.get_by_role("link", name="Keys").click()
    console.press("New key")
    console.type("What is it for?", HOSTILE)
    console.front.get_by_label("Also browses").check()
    console.press("Make the key")
    console.sees("No gallery is ticked")
    console.front.get_by_label(gallery.name).check()
    console.press("Make the key")
    secret = console.front.get_by_label("Key", exact=True).input_value()
    console.press("Done")
    with Api(server.url, secret) as holder:
        made = ok(holder.get("/v1/whoami"))
        assert (made["name"], made["role"], made["galleries"]) == (HOSTILE, "enroll", [gallery.name])
        console.press(f"Edit {HOSTILE}")
        console.front.get_by_label(other.name).check()
        console.press("Save")
        expect(console.page.locator("tr", has_text=HOSTILE)).to_contain_text(other.name)
        ok(holder.get(other.path))
        console.press(f"Revoke {HOSTILE}")
        assert secret not in console.page.content()
        console.press("Revoke the key")
        expect(console.page.get_by_text(HOSTILE)).to_have_count(0)
        problem(holder.get("/v1/whoami"), 401, "unauthorized")
    console.page.get_by_role("link", name="Audit trail").click()
    expect(console.page.locator("tbody tr").first).to_contain_text(f"Revoked a key{HOSTILE} {made['id'][-6:]}")
    console.page.get_by_label("Action").select_option(label="Changed a key")
    console.press("Filter")
    expect(console.page.locator("tbody strong").filter(has_not_text="Changed a key")).to_have_count(0)
    expect(console.page.locator("tbody tr").first).to_contain_text(other.name)


def test_a_recognize_key_can_only_try_and_is_told_so(console, api):
    gallery = api.gallery("knuckle", subjects=2, train={})
    key = make_key(api, "recognize", [gallery.name])
    console.open(key=key["key"])
    console.sees("This is a recognize key")
    console.page.locator(".gallery-card").click()
    expect(console.page.locator(".tabs a")).to_have_text(["Try"])
    console.choose("Choose a picture", upload("probe.png", picture("knuckle", 1, 9)))
    console.sees_verdict("s1")
    expect(console.button("Enrol it…")).to_have_count(0)
    ok(api.delete(f"/v1/keys/{key['id']}"), 204)
    console.sees("That key no longer works")


def test_a_recognize_key_for_all_galleries_asks_for_a_name(console, api):
    gallery = api.gallery()
    console.open(key=make_key(api, "recognize", None)["key"])
    console.type("Gallery name", gallery.name)
    console.press("Open")
    console.choose("Choose a picture", upload("probe.png", picture("face_crop", 1, 9)))
    console.sees("That needs an enroll or admin key")


def test_an_enroll_key_is_offered_nothing_that_needs_an_admin(console, api):
    gallery, other = api.gallery(subjects=1), api.gallery()
    console.open(gallery, key=make_key(api, "enroll", [gallery.name])["key"])
    console.page.locator(".tile").click()
    console.sees("Renaming, merging, retiring and erasing need an admin key")
    console.press("Close")
    for absent in ("Manage", "Keys", "New gallery", other.name):
        expect(console.page.get_by_text(absent, exact=True)).to_have_count(0)
    console.page.goto(f"{console.url}/#/keys")
    console.sees("This page needs an admin key")
    console.page.goto(f"{console.url}/#/galleries/{other.name}/")
    console.sees("limited to other galleries")
