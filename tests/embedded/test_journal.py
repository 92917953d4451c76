"""The inbox of sightings on one machine."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import StorageFull
from app.storage.folder import Folder
from app.storage.inbox import Journal
from app.storage.records import InboxEntry
from tests.support.folders import holding, query
from tests.support.server import Server, ok, wait_until
from tests.support.sightings import keep, listed, recording, see


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.prepare()
    return folder


def entry(number):
    return InboxEntry(1, number, "dóor\n", 1.0, 2.0, None, b"\n\0" * (number % 3) or None)


def test_no_entry_is_lost_or_repeated_beside_a_reader(folder):
    async def write(numbers):
        for number in numbers:
            await Journal(folder).add([entry(number)])

    handled = []
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(asyncio.run, write(range(first, 1500, 3))) for first in range(3)]
        while not (all(writer.done() for writer in writers) and Journal(folder).is_empty()):
            Journal(folder).drain(handled.extend)
    assert sorted(handled) == list(map(entry, range(1500)))


def test_a_torn_line_costs_only_itself_and_a_failure_nothing(folder):
    def fail(_):
        raise StorageFull("full")

    journal, handled = Journal(folder), []
    asyncio.run(journal.add([entry(1), entry(2)]))
    folder.journal.write_bytes(folder.journal.read_bytes()[:-5])
    asyncio.run(journal.add([entry(3)]))
    with pytest.raises(StorageFull):
        journal.drain(fail)
    asyncio.run(journal.add([entry(4)]))
    journal.drain(handled.extend)
    assert handled == [entry(1), entry(3), entry(4)] and journal.is_empty()


@pytest.mark.embedded
def test_an_answer_that_waited_through_a_merge_is_the_heirs_and_through_an_erasure_nobodys(server):
    gallery = recording(server.api)
    ok(server.api.patch(f"{gallery.path}/subjects/s0", json={"name": "s1", "merge": True}))
    ok(server.api.delete(f"{gallery.path}/subjects/s2"), 204)
    [(gallery_id,)] = query(server.folder, f"SELECT id FROM galleries WHERE name = '{gallery.name}'")
    late = [InboxEntry(gallery_id, subject, "door", time.time(), time.time(), 1.0) for subject in (1, 3)]
    asyncio.run(Journal(Folder(server.folder)).add(late))
    assert [one["subject"] for one in listed(gallery)] == ["s1"]


@pytest.mark.slow
def test_a_door_does_not_wait_for_the_catalogue_and_a_backup_holds_what_waits(tmp_path):
    with Server(tmp_path / "live") as live:
        gallery = recording(live.api)
        with Folder(live.folder).lock("write"):
            assert see(gallery, 0, "a door called Quenby")
        assert len(listed(gallery)) == 1
    [(gallery_id,)] = query(live.folder, "SELECT id FROM galleries")
    asyncio.run(Journal(Folder(live.folder)).add([InboxEntry(gallery_id, 2, "gate", time.time(), time.time(), 1.0)]))
    backup, restored = live.command("backup", "-", text=False).stdout, Server(tmp_path)
    assert restored.command("restore", "-", input=backup, text=False).returncode == 0
    with restored:
        gallery = gallery.via(restored.api)
        assert [one["subject"] for one in listed(gallery)] == ["s1", "s0"] and holding(restored.folder, b"Quenby")
        # The list of sources has the door's name too, and is no part of a subject.
        forgotten = restored.api.delete(f"{gallery.path}/sources", params={"name": "a door called Quenby"})
        assert forgotten.status_code in (204, 404)  # A source is written down a moment after it is heard.
        ok(restored.api.delete(f"{gallery.path}/subjects/s0"), 204)
        wait_until(lambda: not gallery.read()["erasure_pending"])
        assert holding(restored.folder, b"Quenby") == []
        ok(keep(gallery, 1 / 86400))
        see(gallery, 2)
        listed(gallery)
        wait_until(lambda: not query(restored.folder, "SELECT 1 FROM sightings"), what="the expiry")
