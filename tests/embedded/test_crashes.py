"""kill -9, at seeded moments."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.support.folders import query, strays
from tests.support.pictures import archive_of
from tests.support.server import Server, alive, ok, problem, wait_until

pytestmark = pytest.mark.slow

KILLS = 50


class Ledger:
    """Works on a gallery until the server goes, noting what it has acknowledged."""

    def __init__(self, gallery, numbers):
        self.gallery, self.numbers = gallery, numbers
        self.present, self.deleted, self.jobs, self.importing = set(), set(), [], {}
        self.active = None

    def enroll(self):
        subject = next(self.numbers)
        ok(self.gallery.enroll(f"s{subject}", subject), 201)
        self.present.add(f"s{subject}")

    def load(self):
        subjects = list(itertools.islice(self.numbers, 3))
        job = ok(self.gallery.load(archive_of("vector", subjects), wait=False), 202)
        self.importing[job["id"]] = {f"s{subject}" for subject in subjects}
        self.gallery.api.wait_for(job)

    def train(self):
        self.jobs.append(ok(self.gallery.train({"method": "mnsmc"}, wait=False), 202))
        self.gallery.api.wait_for(self.jobs[-1])

    def delete(self):
        self.enroll()
        name = self.present.pop()
        ok(self.gallery.api.delete(f"{self.gallery.path}/subjects/{name}"), 204)
        self.deleted.add(name)

    def activate(self):
        version = 3 - self.gallery.read()["model"]
        self.active = {1, 2}
        ok(self.gallery.api.post(f"{self.gallery.path}/models/{version}/activate"))
        self.active = {version}

    def repeat(self, action):
        with suppress(httpx.TransportError):
            for _ in range(1000):
                action(self)
                time.sleep(0.02)

    def check(self):
        found, counts = self.gallery.subjects(), self.gallery.read()
        assert self.present <= found.keys() and not self.deleted & found.keys()
        assert set(found.values()) == {4}
        assert self.active is None or counts["model"] in self.active
        named = {one["subject"] for one in ok(self.gallery.classify(0, top_k=1000))["results"][0]["candidates"]}
        assert self.present <= named and not self.deleted & named


def test_nothing_acknowledged_is_lost_in_fifty_kills(tmp_path):
    chance, numbers = random.Random(0), itertools.count(100)
    with ThreadPoolExecutor(5) as pool, Server(tmp_path) as server:
        actions = (Ledger.enroll, Ledger.load, Ledger.train, Ledger.delete, Ledger.activate)
        ledgers = [Ledger(server.api.gallery("vector", 12, train={"method": "mnsmc"}), numbers) for _ in actions]
        ok(ledgers[-1].gallery.train())
        for kill in range(KILLS):
            workers = [pool.submit(each.repeat, act) for each, act in zip(ledgers, actions, strict=True)]
            time.sleep(chance.uniform(0.02, 0.7))
            for process in server.family()[1:] if kill % 2 else ():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.kill()
            for worker in workers:
                worker.result()
            server.start()
            for ledger in ledgers:
                ledger.check()

        for ledger in ledgers:
            ledger.gallery.settle()
            for job in ledger.gallery.jobs():
                assert job["status"] == "succeeded" or job["error"]["code"] == "job_interrupted"
                if job["status"] == "succeeded":
                    ledger.present |= ledger.importing.get(job["id"], set())
            ledger.check()
            counts = ledger.gallery.read()
            assert (counts["samples"], counts["erasure_pending"]) == (4 * len(ledger.gallery.subjects()), False)
            assert len(server.api.get(f"{ledger.gallery.path}/export").content) > counts["samples"] * 48 * 4
        assert ledgers[0].present and ledgers[1].present and ledgers[2].jobs and ledgers[3].deleted
        trained = [job for job in ledgers[2].gallery.jobs() if job["status"] == "succeeded"]
        assert len(trained) == len(ledgers[2].gallery.models())
        wait_until(lambda: not strays(server.folder), 10, "the last job's sweep")
        assert query(server.folder, "PRAGMA integrity_check") == [("ok",)]


def job_process(server):
    """The runner's child, once there is one."""

    def found():
        with suppress(psutil.NoSuchProcess):
            return next((child for runner in server.family()[1:] for child in runner.children() if alive(child)), None)

    return wait_until(found, what="a job's process")


def test_a_job_whose_process_is_killed_runs_again_and_in_the_end_fails_alone(tmp_path):
    with Server(tmp_path) as server:
        gallery, other = server.api.gallery("face_crop"), server.api.gallery("vector", 3, train={})
        ok(gallery.load(archive_of("face_crop", range(40))))
        slow = {"representation": "nom", "size": [384, 384]}
        job = ok(gallery.train(slow, wait=False), 202)
        for _ in range(3):
            child = job_process(server)
            with suppress(psutil.NoSuchProcess):
                child.kill()
            wait_until(lambda child=child: not alive(child))
            assert other.best(1) == "s1"
        ended = server.api.wait_for(job)
        assert (ended["status"], ended["error"]["code"]) == ("failed", "job_interrupted")
        ok(gallery.train({"method": "mnsmc"}))


def test_a_job_that_runs_out_of_memory_fails_alone(tmp_path):
    with Server(tmp_path, env={"NEARSPAN_JOB_MEMORY_MB": "400"}) as server:
        gallery = server.api.gallery("face_crop")
        ok(gallery.load(archive_of("face_crop", range(200), takes=3)))
        problem(gallery.train({"method": "nomr", "size": [384, 384]}), 507, "out_of_memory")
        ok(gallery.train({"method": "mnsmc"}))
        assert gallery.best(3) == "s3"


def test_an_idle_server_has_no_runner_and_starts_one_for_the_next_job(tmp_path):
    with Server(tmp_path) as server:
        assert len(server.family()) == 1
        gallery = server.api.gallery("vector", 3, train={})
        wait_until(lambda: len(server.family()) == 1, 60, "the runner to leave")
        ok(gallery.train())
        assert len(gallery.models()) == 2


def test_sigterm_lets_a_request_finish_and_leaves_no_process(tmp_path):
    with Server(tmp_path, "--workers", "2") as server:
        gallery = server.api.gallery("vector", 3)
        ok(gallery.train())
        family = server.family()

        def body():
            yield b'{"subject": "late", '
            time.sleep(1)  # For the server to have the request in hand.
            server.process.terminate()
            time.sleep(1.5)
            yield b'"vectors": [[1%s]]}' % (b", 2" * 47)

        ok(server.api.post(f"{gallery.path}/enroll", content=body()), 201)
        server.process.wait(60)
        wait_until(lambda: not any(map(alive, family)), 10, "every process to leave")
        server.start()
        assert "late" in gallery.subjects()


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    with Server(tmp_path, "--workers", "2") as server:
        gallery = server.api.gallery("vector", 3, train={})
        assert len(server.family()) >= 4
        server.kill()
        server.start()
        assert gallery.best(1) == "s1"
