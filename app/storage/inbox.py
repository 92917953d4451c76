"""Where an answer waits, safe from a crash, until it is merged into the catalogue's sightings.

A request only appends to the inbox. So it waits for no lock, not even while an erasure rebuilds the catalogue.
"""

import base64
import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import BinaryIO, Protocol

import orjson

from app.errors import StorageFull
from app.storage.folder import DISK_FULL, Folder, disk_errors
from app.storage.records import InboxEntry

BATCH = 1000


class Inbox(Protocol):
    async def add(self, entries: Sequence[InboxEntry]) -> None:
        """Once it returns, the entries outlast this process."""

    def is_empty(self) -> bool:
        """Whether every entry has been handled."""

    def drain(self, handle: Callable[[list[InboxEntry]], None]) -> None:
        """Hand over, in order, every entry added so far. After a failure, some are handed over a second time."""


class Journal:
    """The inbox on one machine: a file of JSON lines, which is set aside to be read."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._open, self._closed = folder.journal, folder.journal.with_suffix(".closed")

    async def add(self, entries: Sequence[InboxEntry]) -> None:
        # It takes microseconds, so it stays on the event loop. The first newline ends a line that a crash has torn.
        data = bytearray(b"\n")
        for entry in entries:  # One at a time: orjson's bytes for a face keep a buffer of ten times their size.
            data += _line(entry) + b"\n"
        self._folder.require_room()
        with disk_errors():
            while not self._append(data):
                pass

    def _append(self, data: bytearray) -> bool:
        """False if the file was set aside meanwhile."""
        descriptor = os.open(self._open, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if not os.fstat(descriptor).st_nlink:
                return False
            if os.write(descriptor, data) < len(data):
                raise StorageFull(DISK_FULL)
            return True
        except BlockingIOError:
            return False
        finally:
            os.close(descriptor)

    def is_empty(self) -> bool:
        return not (self._open.exists() or self._closed.exists())

    def drain(self, handle: Callable[[list[InboxEntry]], None]) -> None:
        with self._folder.lock("journal"), disk_errors():
            self._drain_closed(handle)
            with suppress(FileNotFoundError):
                self._open.replace(self._closed)
            self._drain_closed(handle)

    def _drain_closed(self, handle: Callable[[list[InboxEntry]], None]) -> None:
        if not self._closed.exists():
            return
        with self._closed.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # Wait for writers who have it open, and turn away any who follow.
            entries = _entries(file)
            while batch := list(islice(entries, BATCH)):
                handle(batch)
            self._closed.unlink()

    def contents(self) -> bytes:
        """What is waiting, as the journal of a restored folder."""
        with self._folder.lock("journal"):
            return b"".join(path.read_bytes() for path in (self._closed, self._open) if path.exists())


def _line(entry: InboxEntry) -> bytes:
    return orjson.dumps([base64.b64encode(part).decode() if isinstance(part, bytes) else part for part in entry])


def _entries(file: BinaryIO) -> Iterator[InboxEntry]:
    for line in file:
        if len(line) > 1:
            with suppress(orjson.JSONDecodeError):  # A torn line was never answered.
                entry = InboxEntry(*orjson.loads(line))
                yield entry._replace(face=base64.b64decode(entry.face)) if entry.face else entry
