"""Replicas and workers are killed, and PostgreSQL and the store go away and come back."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from tests.support.pictures import archive_of
from tests.support.relay import Relay
from tests.support.server import alive, ok, problem, wait_until

SLOW = {"representation": "nom", "size": [320, 320]}


@pytest.fixture(scope="module")
def faces(cluster):
    """A gallery that takes some seconds to train by `SLOW`."""
    gallery = cluster.replicas[0].api.gallery("face_crop")
    ok(gallery.load(archive_of("face_crop", range(30))))
    return gallery


def in_mid_training(cluster, gallery):
    """Start a training, and give the job and the worker that has it."""
    job = ok(gallery.train(SLOW, wait=False), 202)
    worker = wait_until(lambda: next((one for one in cluster.workers if job["id"] in one.log.read_text()), None))
    wait_until(lambda: ok(gallery.api.get(f"/v1/jobs/{job['id']}"))["progress"])
    return job, worker


def attempts(cluster, job):
    return cluster.query("SELECT attempt, crashes FROM jobs WHERE id = %s", job["id"])[0]


def unavailable(response):
    problem(response, 503, "storage_unavailable")
    assert response.headers["Retry-After"] and "127.0.0.1" not in response.text


@contextmanager
def stopped(engine):
    engine.stop()
    try:
        yield
    finally:
        engine.start()


def test_a_replica_killed_under_load_loses_nothing_and_the_other_serves_on(cluster):
    [doomed] = cluster.start(1)
    gallery = cluster.replicas[0].api.gallery("vector", 12, train={})
    numbers, acknowledged, done = itertools.count(100), [], threading.Event()

    def enroll(through):
        while not done.is_set():
            ok(through.enroll(f"s{(subject := next(numbers))}", subject), 201)
            acknowledged.append(subject)
            assert through.best(subject) == f"s{subject}"

    def enroll_until_killed():
        with suppress(httpx.TransportError):
            enroll(gallery.via(doomed.api))

    with ThreadPoolExecutor(6) as pool:
        work = [pool.submit(enroll, gallery) for _ in range(2)] + [pool.submit(enroll_until_killed) for _ in range(4)]
        try:
            wait_until(lambda: len(acknowledged) >= 30)
            doomed.kill()
            enough = len(acknowledged) + 20
            wait_until(lambda: len(acknowledged) >= enough or work[0].done())
        finally:
            done.set()
    assert [future.result() for future in work] == [None] * 6
    found = gallery.subjects()
    assert {f"s{subject}" for subject in acknowledged} <= found.keys() and set(found.values()) == {4}
    assert gallery.read()["samples"] == 4 * len(found)
    assert all(gallery.best(subject) == f"s{subject}" for subject in acknowledged)
    gallery.settle()


@pytest.mark.parametrize(("end", "crashes"), [("kill", 1), ("stop", 0)])
def test_another_worker_finishes_the_training_and_one_model_results(cluster, faces, end, crashes):
    before = len(faces.models())
    job, worker = in_mid_training(cluster, faces)
    family = worker.family()
    getattr(worker, end)()
    wait_until(lambda: not any(map(alive, family)), 20, "the worker's processes to leave")
    assert faces.api.wait_for(job)["status"] == "succeeded"
    assert (len(faces.models()), attempts(cluster, job)) == (before + 1, (2, crashes))
    assert end == "kill" or worker.process.returncode == 0
    worker.start()


def test_a_worker_that_was_only_frozen_cannot_add_a_second_model(cluster, faces):
    before = len(faces.models())
    job, worker = in_mid_training(cluster, faces)
    family = worker.family()
    # Frozen inside a transaction, it would hold the job's row until PostgreSQL gave its session up.
    while True:
        for process in family:
            process.suspend()
        if not cluster.query("SELECT 1 FROM pg_stat_activity WHERE state LIKE 'idle in%' OR wait_event_type = 'IO'"):
            break
        for process in family:
            process.resume()
    try:
        wait_until(lambda: attempts(cluster, job)[0] == 2)
    finally:
        for process in family:
            process.resume()
    assert faces.api.wait_for(job)["status"] == "succeeded"
    assert len(faces.models()) == before + 1


def test_postgresql_restarts_and_nothing_else_has_to(cluster, engines, faces):
    gallery = cluster.replicas[0].api.gallery("vector", 12, train={})
    pair = [gallery.via(replica.api) for replica in cluster.replicas]
    assert [each.best(3) for each in pair] == ["s3", "s3"]
    before = len(faces.models())
    job, _ = in_mid_training(cluster, faces)
    with stopped(engines.postgres):
        for each in pair:
            for response in (each.classify(3), each.enroll("new", 20), each.train(), each.api.get("/readyz")):
                unavailable(response)
            ok(each.api.get("/healthz"))
        wait_until(lambda: all("has lost PostgreSQL" in worker.log.read_text() for worker in cluster.workers))
    ok(pair[0].enroll("new", 20), 201)
    assert pair[1].best(20) == "new"
    ok(pair[1].train())
    assert faces.api.wait_for(job)["status"] == "succeeded" and len(faces.models()) == before + 1
    assert all(one.process.poll() is None for one in (*cluster.replicas, *cluster.workers))


def test_the_first_request_after_an_unnoticed_restart_is_answered(cluster, engines):
    gallery = cluster.replicas[0].api.gallery("vector", 3, train={})
    with stopped(engines.postgres):
        pass
    assert gallery.best(1) == "s1"
    ok(gallery.enroll("new", 20), 201)
    ok(gallery.train())


def test_the_store_restarts_and_nothing_else_has_to(cluster, engines):
    gallery = cluster.replicas[0].api.gallery("knuckle", 4, train={})
    other = gallery.via(cluster.replicas[1].api)
    sample = ok(gallery.api.get(f"{gallery.path}/subjects/s0"))["samples"][0]["id"]
    assert gallery.best(1) == "s1"
    with stopped(engines.seaweed):
        assert gallery.best(1) == "s1"
        for response in (
            gallery.enroll("new", 20),
            gallery.load(archive_of("knuckle", [21])),
            gallery.train(),
            gallery.api.get(f"{gallery.path}/samples/{sample}/image"),
            gallery.api.get(f"{gallery.path}/export"),
            gallery.api.get("/readyz"),
        ):
            unavailable(response)
        ok(gallery.api.delete(f"{gallery.path}/subjects/s3"), 204)
        assert gallery.best(3) != "s3"
        wait_until(lambda: gallery.jobs()[0]["error"], what="the erasure to meet the outage")
    ok(gallery.enroll("new", 20), 201)
    gallery.settle()
    assert (other.best(20), other.best(0), other.read()["erasure_pending"]) == ("new", "s0", False)
    assert other.subjects() == {"s0": 4, "s1": 4, "s2": 4, "new": 4}
    assert not any(model["damaged"] for model in other.models())


def test_a_database_that_falls_silent_gets_503_too(cluster, engines):
    gallery = cluster.replicas[0].api.gallery("vector", 3, train={})
    with closing(Relay(engines.postgres.port)) as relay:
        [replica] = cluster.start(1, env={name: relay.instead_in(value) for name, value in cluster.env.items()})
        gallery = gallery.via(replica.api)
        assert gallery.best(1) == "s1"
        relay.silent = True
        with ThreadPoolExecutor(20) as pool:
            for response in pool.map(gallery.classify, [1] * 20):
                unavailable(response)
        relay.silent = False
        assert gallery.best(1) == "s1"
        replica.kill()
