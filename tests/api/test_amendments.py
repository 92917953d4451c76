"""An import is older than what is renamed or deleted while it waits, and never undoes it."""

import time

import pytest

from app.storage import jobs
from tests.support.pictures import archive_of
from tests.support.server import ok


@pytest.fixture
def waiting(api, server, store_of):
    """A gallery of s0 to s2, and an import of more of their samples, which starts when the test lets it."""
    gallery, store = api.gallery("vector", 3, takes=2), store_of(server)
    first = ok(gallery.load(archive_of("vector", range(3), takes=2)))

    def hold(**state):
        with store.database.write() as connection:
            jobs.change(connection, jobs.get(connection, first["id"], None), **state)

    hold(status="queued", not_before=time.time() + jobs.LONGEST_WAIT_SECONDS)  # A gallery's jobs run in order.
    second = ok(gallery.load(archive_of("vector", range(3), takes=4), wait=False), 202)

    def outcome():
        ok(api.post(f"/v1/jobs/{first['id']}/cancel"))
        assert api.wait_for(second)["status"] == "succeeded"
        return gallery.subjects()

    return gallery, outcome


def samples_of(gallery, name):
    return [sample["id"] for sample in ok(gallery.api.get(f"{gallery.path}/subjects/{name}"))["samples"]]


def test_somebody_who_was_renamed_and_then_deleted_stays_deleted(api, waiting):
    gallery, outcome = waiting
    ok(api.patch(f"{gallery.path}/subjects/s0", json={"name": "Ann"}))
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "s0"}))
    ok(api.delete(f"{gallery.path}/subjects/Ann"), 204)
    assert outcome() == {"s0": 4, "s2": 4}


def test_deleted_samples_stay_deleted_and_so_does_a_subject_who_lost_them_all(api, waiting):
    gallery, outcome = waiting
    for sample in [*samples_of(gallery, "s0"), samples_of(gallery, "s1")[0]]:
        ok(api.delete(f"{gallery.path}/samples/{sample}"), 204)
    ok(api.patch(f"{gallery.path}/subjects/s1", json={"name": "s2", "merge": True}))
    assert outcome() == {"s2": 7}


def test_an_import_that_catalogue_0001_had_begun_goes_on_and_keeps_to_its_deletions(api, server, store_of, waiting):
    gallery, outcome = waiting
    so_far = {"enrolled": 2, "duplicates": 2, "skipped": 0, "failed": [], "failed_count": 0}
    with store_of(server).database.write() as connection:
        job = jobs.get(connection, next(job["id"] for job in gallery.jobs() if job["type"] == "import"), None)
        params = {"subject_from": None, "dry_run": False, "erased": ["s1"]}
        jobs.change(connection, job, params=params, checkpoint={"done": 1, "result": so_far})
    assert outcome() == {"s0": 2, "s1": 2, "s2": 4}
    result = ok(api.get(f"/v1/jobs/{job.id}"))["result"]
    assert (result["enrolled"], result["duplicates"], result["skipped"]) == (4, 4, 4)
