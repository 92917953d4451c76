"""The catalogue and the blob store, kept in step."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import StorageFull
from app.storage import galleries, ledger
from app.storage.blobs import Blobs, Writer
from app.storage.database import Database
from app.storage.folder import Folder
from app.storage.ledger import Drafts, named_blobs, new_key
from app.storage.records import GalleryRow, gallery_prefix, time_of
from nearspan.errors import NearspanError

__all__ = ["Store", "new_key"]

LONGEST_WRITE_SECONDS = 24 * 3600  # After this, a blob that was announced and has not appeared never will.
ROWS_IN_RESERVE = 32  # Deleting a row rewrites a page of each index, and the reserve must hold them all.
_WRITTEN = "nearspan.written"
log = logging.getLogger("nearspan.storage")


@dataclass(frozen=True)
class Store:
    """A blob is flushed before the row that names it is committed, and removed after that row has gone.

    A crash can therefore leave a blob too many, which `sweep` removes, but never one too few.
    """

    database: Database
    blobs: Blobs
    drafts: Drafts
    folder: Folder | None  # The data folder, which a cluster does not have.

    @contextmanager
    def reading(self, gallery_id: int) -> Iterator[tuple[Connection, GalleryRow]]:
        """A snapshot, and the gallery as it is in it."""
        with self.database.read() as connection:
            yield connection, galleries.live(galleries.by_id(connection, gallery_id))

    @contextmanager
    def changing(
        self, gallery_id: int, blobs: Mapping[str, Writer] | None = None, *, urgent: bool = False
    ) -> Iterator[tuple[Connection, GalleryRow]]:
        """Store `blobs`, then open a transaction with the gallery locked, in which to write the rows that name them.

        That keeps large files out of the lock. A small one may be `put` inside the transaction instead.
        Only an `urgent` change, such as a deletion, may use the reserve of a full disk.
        """
        blobs = blobs or {}
        written = list(blobs)
        try:
            if not urgent:
                self.require_room()
            for key, write in blobs.items():
                self.put_draft(key, write)
            with self.database.write() as connection:
                connection.info[_WRITTEN] = written
                gallery = galleries.live(galleries.by_id(connection, gallery_id, lock=True))
                for key, write in blobs.items():
                    if not self.blobs.exists(key):  # A sweep took it for an orphan. None can while we hold the lock.
                        self.put_draft(key, write)
                    ledger.enter(connection, key)
                yield connection, gallery
        except Exception as error:
            if written or isinstance(error, StorageFull):
                # A commit that raised may still have happened, so only the catalogue can say what to remove.
                with suppress(NearspanError):
                    self.sweep(gallery_id)
            raise
        self.drafts.close(written)

    def require_room(self) -> None:
        if self.folder:
            self.folder.require_room()

    def is_full(self) -> bool:
        with suppress(StorageFull):
            self.require_room()
            return False
        return True

    def put(self, connection: Connection, key: str, write: Writer) -> None:
        """Store a blob inside `changing`."""
        connection.info[_WRITTEN].append(key)
        self.put_draft(key, write)
        ledger.enter(connection, key)

    def put_draft(self, key: str, write: Writer) -> None:
        """Store a blob that any sweep may remove, until a row names it."""
        self.drafts.open(key)
        self.blobs.put(key, write)

    def sweep(self, gallery_id: int | None = None, *, wait: bool = False) -> None:
        """Remove our own blobs that no row names. While a backup reads them, wait for it or leave the sweep to it."""
        with self._beside_backups(wait) as free:
            if not free:
                return
            drafted = set(map(ledger.gallery_of, self.drafts.pending()))
            with self.database.read() as connection:
                spare = ledger.entries(connection, gallery_id) - named_blobs(connection, gallery_id)
            for owner in drafted.union(map(ledger.gallery_of, spare)):
                if gallery_id in (None, owner):
                    self._sweep_gallery(owner)

    def _sweep_gallery(self, gallery_id: int) -> None:
        with self.database.write() as connection:
            galleries.by_id(connection, gallery_id, lock=True)
            named = named_blobs(connection, gallery_id)
            drafts = {key for key in self.drafts.pending() if ledger.gallery_of(key) == gallery_id}
            spare = (ledger.entries(connection, gallery_id) | drafts) - named
            present = spare.intersection(self.blobs.sizes(gallery_prefix(gallery_id)))
            self.blobs.delete(sorted(present))
            # The note on a blob that is still on its way has to stay, since its writer may yet crash.
            overdue = time.time() - LONGEST_WRITE_SECONDS
            done = present | {key for key in spare if time_of(key.partition("/")[2]) < overdue}
            ledger.strike(connection, gallery_id, done)
            self.drafts.close(drafts & (done | named))

    def unaccounted(self, gallery_id: int | None = None) -> list[str]:
        """Blobs with names like ours, of which this catalogue knows nothing."""
        prefix = None if gallery_id is None else gallery_prefix(gallery_id)
        # In the order of a blob's life, so that one which moves on meanwhile is still seen somewhere.
        found = set(filter(ledger.KEY.fullmatch, self.blobs.sizes(prefix))) - self.drafts.pending()
        with self.database.read() as connection:
            found -= ledger.entries(connection, gallery_id) | named_blobs(connection, gallery_id)
        return sorted(found.intersection(self.blobs.sizes(prefix))) if found else []

    def tidy(self) -> None:
        """Remove what killed processes have left, and report what only an operator may remove."""
        self.sweep()
        if unknown := self.unaccounted():
            log.warning(
                "the catalogue seems older than the stored files. They are kept, and erasure does not reach them: "
                "put the newer catalogue back, or remove them with `nearspan prune`",
                extra={"files": len(unknown), "first": unknown[0]},
            )

    @contextmanager
    def _beside_backups(self, wait: bool) -> Iterator[bool]:
        if self.folder is None:
            yield True
            return
        with self.folder.lock("backup", shared=True, wait=wait) as free:
            if free:
                self.folder.remove_snapshot()
            yield free

    def check(self) -> None:
        self.database.check()
        self.blobs.check()
