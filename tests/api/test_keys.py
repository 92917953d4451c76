import re
import socket

import pytest

from tests.support.server import Api, ok, problem

OPEN = {"/healthz", "/readyz"}
# The contract's roles, written out here so that a route cannot grant itself more.
RECOGNIZE = {"classify", "verify", "detect", "embed", "compare", "networks", "send_heartbeat"}
ENROLL = RECOGNIZE | {"enroll", "import_archive", "train", "evaluate", "activate_model", "cancel_job", "set_metadata"}
ENROLL |= {"preview_import", "preview_first_import", "enroll_visitor"}
ADMINS_READING = {"export_gallery", "export_subject", "list_keys", "list_attempts", "read_audit"}


def key_for(server, role, galleries=None):
    made = ok(server.api.post("/v1/keys", json={"name": role, "role": role, "galleries": galleries}), 201)
    return made, Api(server.url, made["key"])


def operations(api, gallery):
    """Every guarded operation, aimed at this gallery and at things in it that do not exist."""
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        for method, described in methods.items():
            if path not in OPEN:
                yield described["operationId"], method, re.sub(r"{\w+}", "7", path.replace("{gallery}", gallery))


@pytest.mark.parametrize("key", [None, "a-key-that-nobody-has-made"])
def test_no_route_answers_without_a_valid_key(server, api, key):
    stranger = Api(server.url, key)
    for _, method, path in [*operations(api, api.gallery().name), ("", "get", "/v1/nothing")]:
        answer = stranger.request(method, path)
        problem(answer, 401, "unauthorized")
        assert answer.headers["WWW-Authenticate"] == "Bearer"
    assert all(stranger.get(path).status_code == 200 for path in (*OPEN, "/", "/docs", "/openapi.json"))


@pytest.mark.parametrize("role", ["recognize", "enroll", "admin"])
def test_each_role_reaches_its_routes_and_no_others(server, api, role):
    _, holder = key_for(server, role)
    for name, method, path in operations(api, api.gallery().name):
        reads = method == "get" and name not in ADMINS_READING
        allowed = {"recognize": name in RECOGNIZE, "enroll": name in ENROLL or reads, "admin": True}[role]
        with holder.stream(method, path) as answer:  # The stream of sightings has no end to wait for.
            status = answer.status_code
        assert status not in (401, 403) and status < 500 if allowed else status == 403, name


@pytest.mark.parametrize("narrowed", [{"params": {"sample": "1"}}, {"json": {"subject": "s0"}}], ids=str)
def test_no_deletion_takes_a_parameter_that_it_does_not_know_or_a_body(api, narrowed):
    gallery = api.gallery("vector", 1)
    deletions = [path for _, method, path in operations(api, gallery.name) if method == "delete"]
    assert gallery.path in deletions
    for path in deletions:
        problem(api.request("DELETE", path, **narrowed), 422, "invalid_request")
    assert gallery.subjects() == {"s0": 4}


@pytest.mark.parametrize("path", [b"/v1/galleries/any/import", b"/v1/galleries", b"/v1/detect"])
def test_the_key_is_checked_before_the_body_is_read(server, path):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(b"POST %b HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n" % path)
        assert connection.recv(4096).startswith(b"HTTP/1.1 401")


def test_a_gallerys_key_sees_nothing_of_another(server, api):
    own, other = api.gallery("vector", 3), api.gallery("vector", 3)
    probing = {"protocol": {"type": "probes", "gallery": other.name}}
    hidden = [
        ok(api.post(f"{other.path}/evaluate?wait=true", json={})),
        ok(api.post(f"{own.path}/evaluate?wait=true", json=probing)),
    ]
    key_for(server, "recognize", [])
    made, holder = key_for(server, "admin", [own.name])
    for name in (other.name, "absent"):
        for _, method, path in operations(api, name):
            if f"/{name}" in path:
                problem(holder.request(method, path), 403, "forbidden")
    for job in hidden:
        for path in (f"/v1/jobs/{job['id']}", f"/v1/jobs/{job['id']}/scores.csv", job["result"]["plots"]["cmc"]):
            problem(holder.get(path), 404, "job_not_found")
        problem(holder.post(f"/v1/jobs/{job['id']}/cancel"), 404, "job_not_found")
    problem(holder.post(f"{own.path}/evaluate", json=probing), 403, "forbidden")
    problem(holder.get("/metrics"), 403, "forbidden")
    problem(holder.post("/v1/keys", json={"name": "wider", "role": "recognize"}), 403, "forbidden")
    assert [gallery["name"] for gallery in holder.everything("/v1/galleries")] == [own.name]
    assert holder.everything("/v1/jobs") == []
    assert [key["id"] for key in holder.everything("/v1/keys")] == [made["id"]]
    assert {entry["gallery"] for entry in holder.everything("/v1/audit")} == {own.name}


def test_a_key_for_a_deleted_gallery_does_not_open_its_namesake(server, api):
    gallery = api.gallery()
    _, holder = key_for(server, "enroll", [gallery.name])
    ok(api.delete(gallery.path), 204)
    ok(api.post("/v1/galleries", json={"name": gallery.name, "kind": "face"}), 201)
    problem(holder.get(gallery.path), 403, "forbidden")


def test_a_kiosk_key_cannot_loosen_or_widen_its_answers(server, api):
    kiosk = api.gallery("vector", 8, train={}).via(key_for(server, "recognize")[1])
    assert len(ok(kiosk.classify(0, false_match_rate=0.001))["results"][0]["candidates"]) == 5
    for asked in ({"top_k": 6}, {"explain": True}, {"false_match_rate": 0.02}):
        problem(kiosk.classify(0, **asked), 403, "forbidden")
    problem(kiosk.verify("s0", 0, false_match_rate=1), 403, "forbidden")


def test_a_key_is_shown_once_and_revoked_at_once(server, api):
    made, holder = key_for(server, "enroll")
    ok(holder.get("/v1/galleries"))
    assert made["id"] in api.get("/v1/keys?limit=1000").text and made["key"] not in api.get("/v1/keys?limit=1000").text
    ok(api.delete(f"/v1/keys/{made['id']}"), 204)
    problem(holder.get("/v1/galleries"), 401, "unauthorized")
    problem(api.delete("/v1/keys/admin"), 404, "key_not_found")


def test_the_audit_trail_says_which_key_changed_what_and_forgets_erased_names(server, api):
    gallery, (made, holder) = api.gallery("vector"), key_for(server, "enroll")
    ok(gallery.via(holder).enroll("Ann", 0), 201)
    ok(gallery.enroll("Bob", 1), 201)
    ok(api.delete(f"{gallery.path}/subjects/Bob"), 204)
    trail = [entry for entry in api.everything("/v1/audit") if entry["gallery"] == gallery.name]
    assert [(entry["key_id"], entry["action"], entry["subject"]) for entry in trail] == [
        ("admin", "delete_subject", None),
        ("admin", "enroll", None),
        (made["id"], "enroll", "Ann"),
        ("admin", "create_gallery", None),
    ]
