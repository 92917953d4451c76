"""Which cameras and kiosks are online. It is in the catalogue, so every worker and replica gives the same answer."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from app.errors import GalleryNotFound, NotFound, StorageFull, StorageUnavailable
from app.services.sightings.times import in_utc
from app.storage import sources
from app.storage.records import GalleryRow, SourceRow
from app.storage.store import Store
from nearspan.errors import TooLarge
from nearspan.schemas.passages import ONLINE_SECONDS, Source

MOST_SOURCES = 1000  # Of one gallery. Each is a series in the metrics, and any key can name a new one.
GATHER_SECONDS = 1.0
log = logging.getLogger("nearspan.sources")


def is_online(row: SourceRow) -> bool:
    """A time that is far ahead was written before the clock was set back."""
    return row.working and abs(time.time() - row.last_heard) < ONLINE_SECONDS


@dataclass(frozen=True)
class Presence:
    store: Store
    _asked: dict[tuple[int, str], float] = field(default_factory=dict)  # When, by gallery and source. Not yet stored.
    _waiting: threading.Event = field(default_factory=threading.Event)
    _saving: threading.Lock = field(default_factory=threading.Lock)

    def heartbeat(self, gallery: GalleryRow, name: str, working: bool) -> None:
        self._hear(gallery.id, SourceRow(name, time.time(), working, heartbeats=True))

    def note_question(self, gallery: GalleryRow, name: str) -> None:
        """A question shows that its source works. It is stored in the background, so no answer waits for a lock."""
        self._asked[gallery.id, name] = time.time()
        if not self._waiting.is_set():
            self._waiting.set()

    def keep_saving(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if self._waiting.wait(GATHER_SECONDS):
                self._waiting.clear()
                try:
                    self._save()
                except Exception:
                    log.exception("a source could not be recorded")
                stopping.wait(GATHER_SECONDS)

    def page(self, gallery: GalleryRow, after: str, limit: int) -> list[Source]:
        self._save()
        with self.store.database.read() as connection:
            rows = sources.page(connection, gallery.id, after, limit)
        return [Source(row.name, in_utc(row.last_heard), is_online(row), row.heartbeats) for row in rows]

    def of_every_gallery(self) -> list[tuple[str, SourceRow]]:
        self._save()
        with self.store.database.read() as connection:
            return sources.of_every_gallery(connection)

    def forget(self, gallery: GalleryRow, name: str) -> None:
        self._save()
        with self.store.changing(gallery.id, urgent=True) as (connection, _):
            if not sources.remove(connection, gallery.id, name):
                raise NotFound("This gallery has no source of that name. List its sources to check.")

    def _save(self) -> None:
        with self._saving:
            for gallery_id, name in list(self._asked):
                heard = SourceRow(name, self._asked.pop((gallery_id, name)), working=True, heartbeats=False)
                with suppress(GalleryNotFound, TooLarge, StorageFull, StorageUnavailable):
                    self._hear(gallery_id, heard)

    def _hear(self, gallery_id: int, heard: SourceRow) -> None:
        with self.store.changing(gallery_id) as (connection, _):
            if not sources.has_room(connection, gallery_id, heard.name, MOST_SOURCES):
                raise TooLarge(f"A gallery lists at most {MOST_SOURCES:,} sources. Forget those that have gone.")
            sources.hear(connection, gallery_id, heard, ONLINE_SECONDS)
