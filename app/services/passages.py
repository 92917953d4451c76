"""Passages: each answer goes, as it is given, to whoever follows its gallery on any worker or replica.

Nothing is kept. Between processes a subject travels as a number, and gets their name as the event leaves.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import orjson
from sqlalchemy import bindparam, select

from app.errors import StorageUnavailable
from app.services.recognition.questions import Seen
from app.services.sightings.recorder import Occasion
from app.services.sightings.times import in_utc
from app.storage.broadcast import Broadcast
from app.storage.database import Database
from app.storage.records import GalleryRow, new_id
from app.storage.tables import subjects
from nearspan.schemas.passages import FRESH_SECONDS, Passage
from nearspan.schemas.sightings import Direction

MOST_WAITING = 20_000  # Events for one follower. More than they could take while these are fresh.
GATHER_SECONDS = 0.005  # A passage after a lull goes at once. Those that follow this closely share one broadcast.
NAMES = select(subjects.c.name, subjects.c.display_name, subjects.c.retired).where(
    subjects.c.gallery_id == bindparam("gallery"), subjects.c.id == bindparam("subject")
)
log = logging.getLogger("nearspan.passages")


class Message(NamedTuple):
    id: str
    gallery_id: int
    subject_id: int | None
    source: str
    direction: Direction | None
    time: float
    score: float
    live: bool | None


Waiting = asyncio.Queue[Message | None]  # None says that messages may be missed from here on.


def is_fresh(moment: float) -> bool:
    """A file that is read faster than it plays has times that are still to come."""
    return abs(time.time() - moment) < FRESH_SECONDS


class Passages:
    """It lives on the event loop, and listens to the broadcast only while somebody follows."""

    def __init__(self, database: Database, broadcast: Broadcast) -> None:
        self._broadcast, self._names = broadcast, database.prepare(NAMES)
        self._unsent: list[Message] = []
        self._sender: asyncio.Task[None] | None = None
        self._listener: _Listener | None = None

    def announce(self, gallery: GalleryRow, occasion: Occasion, answers: Sequence[Seen]) -> None:
        """The request neither waits for the broadcast, nor fails with it."""
        if occasion.continued or not answers or not is_fresh(occasion.last_seen):
            return
        where = occasion.source, occasion.direction, min(occasion.last_seen, time.time())
        self._unsent += [
            Message(new_id(), gallery.id, one.subject_id, *where, float(one.score), one.live) for one in answers
        ]
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while messages := self._unsent:
            self._unsent = []
            try:
                await self._broadcast.send([orjson.dumps(tuple(message)) for message in messages])
            except StorageUnavailable as error:
                log.warning("passages were lost", extra={"passages": len(messages), "cause": error.detail})
            await asyncio.sleep(GATHER_SECONDS)

    @asynccontextmanager
    async def follow(self, gallery: GalleryRow) -> AsyncIterator[Waiting]:
        """What is announced once the block has been entered."""
        if self._listener is None or self._listener.has_ended:
            self._listener = _Listener(self._broadcast)
        async with self._listener.follow(gallery.id) as waiting:
            yield waiting

    async def passage(self, message: Message) -> Passage | None:
        """None where its subject has been erased or has left since the answer."""
        name = display_name = None
        if message.subject_id is not None:
            row = await self._names(gallery=message.gallery_id, subject=message.subject_id)
            name, display_name, retired = row or (None, None, None)
            if name is None or retired is not None:
                return None
        where = message.source, message.direction, in_utc(message.time)
        return Passage(message.id, name, display_name, *where, message.score, message.live)


class _Listener:
    """One process's place on the broadcast, which all its followers share."""

    def __init__(self, broadcast: Broadcast) -> None:
        self.has_ended = False
        self._followers: dict[Waiting, int] = {}  # With their galleries.
        self._settled = asyncio.Event()  # It is listening, or has failed to.
        self._task = asyncio.create_task(self._listen(broadcast))

    @asynccontextmanager
    async def follow(self, gallery_id: int) -> AsyncIterator[Waiting]:
        waiting = Waiting()
        self._followers[waiting] = gallery_id
        try:
            await self._settled.wait()
            if self.has_ended:
                raise StorageUnavailable("Passages cannot be followed just now. The server's log says why.")
            yield waiting
        finally:
            del self._followers[waiting]
            if not self._followers:
                self.has_ended = True
                self._task.cancel()

    async def _listen(self, broadcast: Broadcast) -> None:
        try:
            async with broadcast.listen() as lines:
                self._settled.set()
                async for line in lines:
                    with suppress(orjson.JSONDecodeError):  # On macOS a full pipe can tear a long line.
                        self._share(Message(*orjson.loads(line)))
        except StorageUnavailable as error:
            log.warning("passages cannot be followed", extra={"cause": error.detail})
        finally:
            self.has_ended = True
            self._settled.set()
            for waiting in self._followers:
                waiting.put_nowait(None)

    def _share(self, message: Message) -> None:
        for waiting, gallery_id in self._followers.items():
            if gallery_id == message.gallery_id:
                if waiting.qsize() >= MOST_WAITING:
                    waiting.get_nowait()
                waiting.put_nowait(message)
