"""Changing keys, the audit trail, erasures' references, and what a job was for."""

import time
import uuid

import pytest

from tests.api.test_keys import key_for
from tests.support.server import ok, problem, wait_until


def reference_of(response):
    ok(response, 204)
    return response.headers["Erasure-Reference"]


def test_a_keys_galleries_change_at_once_and_its_secret_stays(server, api):
    first, second = api.gallery(), api.gallery()
    made, holder = key_for(server, "enroll", [first.name])
    path = f"/v1/keys/{made['id']}"
    assert ok(api.patch(path, json={"galleries": [second.name]}))["name"] == "enroll"
    ok(holder.get(second.path))
    problem(holder.get(first.path), 403, "forbidden")
    assert ok(api.patch(path, json={"name": "desk"}))["galleries"] == [second.name]
    ok(api.patch(path, json={"galleries": None}))
    ok(holder.get(first.path))
    for wrong in ({"role": "admin"}, {"name": None}, {"name": ""}, {"galleries": ["no name"]}):
        problem(api.patch(path, json=wrong), 422, "invalid_request")
    problem(api.patch("/v1/keys/admin", json={"galleries": []}), 404, "key_not_found")


def test_a_limited_admin_cannot_widen_a_key_or_touch_a_wider_one(server, api):
    own, other = api.gallery(), api.gallery()
    made, holder = key_for(server, "admin", [own.name])
    for reach in (None, [own.name, other.name]):
        problem(holder.patch(f"/v1/keys/{made['id']}", json={"galleries": reach}), 403, "forbidden")
    wider, _ = key_for(server, "recognize")
    problem(holder.patch(f"/v1/keys/{wider['id']}", json={"galleries": [own.name]}), 404, "key_not_found")


def test_the_trail_says_which_key_was_made_changed_and_revoked(server, api):
    admin, holder = key_for(server, "admin")
    made = ok(holder.post("/v1/keys", json={"name": "door", "role": "recognize"}), 201)
    ok(holder.patch(f"/v1/keys/{made['id']}", json={"galleries": ["staff"]}))
    ok(holder.delete(f"/v1/keys/{made['id']}"), 204)
    key = {"key_id": made["id"], "key_name": "door", "role": "recognize"}
    assert [(entry["action"], entry["details"]) for entry in api.everything("/v1/audit", key=admin["id"])] == [
        ("revoke_key", {**key, "galleries": ["staff"]}),
        ("update_key", {**key, "galleries": ["staff"]}),
        ("create_key", {**key, "galleries": None}),
    ]


def test_a_merged_subject_is_not_called_erased_until_their_owner_is(api):
    gallery, cy = api.gallery("vector", 2), f"Cy {uuid.uuid4().hex}"
    ok(gallery.enroll(cy, 2), 201)
    for source, owner in (("s0", "s1"), ("s1", cy)):
        ok(api.patch(f"{gallery.path}/subjects/{source}", json={"name": owner, "merge": True}))

    def enrollments(**filters):
        return [(e["subject"], e["merged_into"]) for e in api.everything("/v1/audit", action="enroll", **filters)]

    last = api.everything("/v1/audit", gallery=gallery.name)[0]["subject_id"]
    assert enrollments(gallery=gallery.name) == enrollments(subject=cy) == [(cy, None), (cy, last), (cy, last)]
    ok(api.delete(f"{gallery.path}/subjects/{cy}"), 204)
    assert [name for name, _ in enrollments(gallery=gallery.name)] == [None] * 3
    assert enrollments(subject=cy) == []


@pytest.mark.slow
def test_each_erasure_has_a_reference_that_says_when_it_is_done(api):
    gallery = api.gallery("vector", 3)
    sample = ok(api.get(f"{gallery.path}/subjects/s2"))["samples"][0]["id"]
    paths = ("subjects/s0", "subjects/s1", f"samples/{sample}")
    references = [reference_of(api.delete(f"{gallery.path}/{path}")) for path in paths]

    def entries():
        return [api.everything("/v1/audit", reference=reference)[0] for reference in references]

    last = entries()[-1]
    # The job was read first, so if the entry says done too early, this catches it.
    assert last["erasure_pending"] or ok(api.get(f"/v1/jobs/{last['details']['erase_job']}"))["status"] == "succeeded"
    wait_until(lambda: not any(entry["erasure_pending"] for entry in entries()))
    assert not gallery.read()["erasure_pending"]
    assert [entry["action"] for entry in entries()] == ["delete_subject", "delete_subject", "delete_sample"]
    assert len({entry["subject_id"] for entry in entries()}) == 3


def test_an_erased_gallery_keeps_its_name_in_the_trail_and_its_eraser_can_follow_it(server, api):
    gallery = api.gallery("vector", 1)
    _, holder = key_for(server, "admin", [gallery.name])
    reference = reference_of(holder.delete(gallery.path))
    wait_until(lambda: not holder.everything("/v1/audit", reference=reference)[0]["erasure_pending"])
    api.gallery("vector", name=gallery.name)
    trail = api.everything("/v1/audit", gallery=gallery.name)
    assert [(entry["action"], entry["gallery_erased"], entry["subject"]) for entry in trail] == [
        ("create_gallery", False, None),
        ("delete_gallery", True, None),
        ("enroll", True, None),
        ("create_gallery", True, None),
    ]
    assert [entry["id"] for entry in holder.everything("/v1/audit")] == [reference]


def test_the_trail_is_filtered_by_time(api):
    gallery = api.gallery("vector")
    between = time.time()
    ok(gallery.enroll("Ann", 0), 201)

    def actions(**filters):
        return [entry["action"] for entry in api.everything("/v1/audit", gallery=gallery.name, **filters)]

    assert (actions(since=between), actions(until=between)) == (["enroll"], ["create_gallery"])
    assert (actions(until="2020-01-01"), len(actions(since="2020-01-01T00:00:00+02:00"))) == ([], 2)
    problem(api.get("/v1/audit?since=yesterday"), 422, "invalid_request")


@pytest.mark.slow
def test_a_job_says_what_it_was_for_until_an_erasure(api):
    gallery = api.gallery("vector", 3, train={"classifier": "nn"})
    (job,) = api.everything("/v1/jobs", gallery=gallery.name, brief=True)
    assert job["request"]["classifier"] == "nn" and job["result"]["version"] == 1 and "quality" not in job["result"]
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    gallery.settle()
    assert [job["request"] for job in gallery.jobs()] == [None, None]
