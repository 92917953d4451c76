"""Sightings across replicas, and on their way into a cluster."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from app.storage.folder import Folder
from app.storage.inbox import Journal
from app.storage.records import InboxEntry
from tests.support.folders import query
from tests.support.server import Server
from tests.support.sightings import listed, recording, see, stream


def test_a_reader_who_changes_replicas_gets_each_sighting_once(cluster):
    first = recording(cluster.replicas[0].api)
    both, received = (first, first.via(cluster.replicas[1].api)), []
    with stream(first) as (after, _):
        pass
    with ThreadPoolExecutor(4) as pool:
        # Each passage is seen twice, once by each replica.
        writers = [pool.submit(see, both[n % 2], n // 2 % 4, f"door {n // 2}") for n in range(120)]
        for turn in range(6):
            with stream(both[turn % 2], after) as (_, events):
                received += islice(events, 10)
            after = received[-1]["id"]
        assert all(writer.result() for writer in writers)
    assert [one["id"] for one in received] == sorted(one["id"] for one in listed(both[1]))


def test_sightings_move_into_a_cluster_with_those_that_a_crash_left_waiting(empty, tmp_path):
    with Server(tmp_path / "single") as single:
        gallery = recording(single.api)
        see(gallery, 0)
        before = listed(gallery)
    [(gallery_id,)] = query(single.folder, "SELECT id FROM galleries")
    asyncio.run(Journal(Folder(single.folder)).add([InboxEntry(gallery_id, 2, "gate", time.time(), time.time(), 1.0)]))
    moved = Server(tmp_path / "single", env=empty.env).command("migrate")
    assert moved.returncode == 0, moved.stderr
    gallery = gallery.via(empty.start(replicas=1)[0].api)
    assert see(gallery, 2)
    *later, first = listed(gallery)
    assert [first] == before and [one["subject"] for one in later] == ["s2", "s1"]
