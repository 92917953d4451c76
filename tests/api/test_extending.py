"""What FastAPI's docs say to add to an application works on this one."""

import sys
from pathlib import Path

import pytest

from tests.support.server import Api, Server, ok, problem

pytestmark = pytest.mark.embedded


class Extended(Server):
    program = (sys.executable, "-m", "uvicorn", "--app-dir", str(Path(__file__).parent / "clients"), "extended:app")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    with Extended(tmp_path_factory.mktemp("extended")) as server:
        yield server


def test_an_added_route_is_served_behind_the_key_and_described(extended):
    assert ok(extended.api.get("/double?number=4")) == {"double": 8}
    assert problem(extended.api.get("/double?number=x"), 422, "invalid_request").startswith("number: ")
    assert problem(extended.api.get("/double?number=13"), 409, "conflict") == "Not that one."
    with Api(extended.url, None) as stranger:
        problem(stranger.get("/double?number=4"), 401, "unauthorized")
    assert "/double" in ok(extended.api.get("/openapi.json"))["paths"]
    assert 'route="/double",status="200"' in extended.api.get("/metrics").text


def test_an_added_router_gets_the_role_the_gallery_and_the_check_of_parameters(extended):
    api, gallery = extended.api, extended.api.gallery("vector")
    assert ok(api.post(f"{gallery.path}/notes?prefix=a", content='{"text": "b"}')) == {"note": "vector a b"}
    assert "`prefix`" in problem(api.post(f"{gallery.path}/notes?prefx=a", json={"text": "b"}), 422, "invalid_request")
    problem(api.post("/v1/galleries/absent/notes", json={"text": "b"}), 404, "gallery_not_found")
    with Api(extended.url, ok(api.post("/v1/keys", json={"name": "k", "role": "recognize"}), 201)["key"]) as kiosk:
        problem(kiosk.post(f"{gallery.path}/notes", json={"text": "b"}), 403, "forbidden")


def test_added_middleware_and_an_overridden_dependency_reach_the_apis_own_routes(extended):
    extended.api.gallery("vector"), extended.api.gallery("vector")
    listed = extended.api.get("/v1/galleries")
    assert listed.headers["x-added"] == "yes" and len(ok(listed)["items"]) == 1
    ok(extended.api.gallery("vector", 2, train={}).classify(0))


def test_a_fault_is_a_problem_with_the_requests_id_and_frees_its_place(extended):
    for _ in range(130):  # More than there are places.
        failed = extended.api.get("/fault")
        assert failed.headers["x-request-id"] in problem(failed, 500, "internal_error")


def test_a_wrong_method_is_told_every_right_one(api):
    assert api.put("/v1/galleries").headers["allow"] == "GET, POST"
    assert api.head("/v1/galleries").status_code == 200
