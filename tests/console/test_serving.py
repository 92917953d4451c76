import re

import pytest

from app.api.console import FOLDER
from tests.support.server import Api, problem

TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@pytest.fixture
def visitor(server):
    with Api(server.url, key=None) as client:
        yield client


def test_every_file_is_open_with_its_type_and_the_policy(visitor):
    files = {f"/console/{file.relative_to(FOLDER).as_posix()}": file for file in FOLDER.rglob("*.*")}
    for address, file in {"/": FOLDER / "index.html", **files}.items():
        answer = visitor.get(address)
        assert (answer.status_code, answer.content) == (200, file.read_bytes())
        assert answer.headers["content-type"].startswith(TYPES[file.suffix])
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|http|\*", policy)


def test_a_browser_checks_its_copy_each_time_and_is_spared_the_download(visitor):
    first = visitor.get("/console/main.js")
    assert first.headers["cache-control"] == "no-cache"
    assert visitor.get("/console/main.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize(
    "address", ["/nowhere", "/v1/nowhere", "/console", "/console/", "/console/none.js", "/console/%2e%2e/errors.py"]
)
def test_other_paths_keep_the_apis_answers(api, visitor, address):
    problem(visitor.get(address), 401, "unauthorized")
    problem(api.get(address), 404, "not_found")


@pytest.mark.parametrize("address", ["/", "/console/main.js", "/v1/galleries"])
def test_other_methods_keep_the_apis_answers(api, address):
    problem(api.put(address), 405, "method_not_allowed")
