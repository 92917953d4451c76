"""/docs, in a browser that can reach nothing but the server."""

import pytest
from playwright.sync_api import expect

from tests.console.driving import upload
from tests.support.pictures import archive_of, picture
from tests.support.server import KEY, ok

pytestmark = pytest.mark.slow


def execute(page, operation, fields, file, empty_rows=0):
    block = page.locator(f".opblock[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    for name, value in fields.items():
        block.locator(f"tr[data-param-name='{name}'], tr[data-property-name='{name}']").locator("input").first.fill(
            value
        )
    block.locator("input[type=file]").first.set_input_files(file)
    for _ in range(empty_rows):
        block.locator(".json-schema-form-item-add").click()
    block.get_by_role("button", name="Execute").click()
    return block.locator(".live-responses-table")


def test_authorize_and_the_file_pickers_enroll_import_and_classify(console, api):
    gallery, page = api.gallery("knuckle", subjects=2), console.page
    page.goto(f"{console.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(KEY)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    where = {"gallery": gallery.name}

    enrolled = execute(page, "enroll", {**where, "subject": "Ada"}, upload("a.png", picture("knuckle", 5, 0)), 1)
    expect(enrolled).to_contain_text('"status": "enrolled"')
    imported = execute(page, "import_archive", where, upload("more.zip", archive_of("knuckle", (7, 8))))
    expect(imported).to_contain_text('"type": "import"')
    gallery.settle()
    assert gallery.subjects() == {"Ada": 1, "s0": 4, "s1": 4, "s7": 4, "s8": 4}
    ok(gallery.train())
    classified = execute(page, "classify", where, upload("b.png", picture("knuckle", 5, 1)))
    expect(classified).to_contain_text('"filename": "b.png", "box": null, "subject": "Ada"')
