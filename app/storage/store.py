"""The catalogue and the blob store, kept in step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.errors import StorageFull
from app.storage import galleries, tables
from app.storage.blobs import Blobs, Writer
from app.storage.database import Database
from app.storage.folder import Folder
from app.storage.records import Gallery, gallery_prefix, new_id
from nearspan.errors import NearspanError


def new_key(gallery_id: int, suffix: str) -> str:
    return f"{gallery_prefix(gallery_id)}/{new_id()}.{suffix}"


@dataclass(frozen=True)
class Store:
    """A blob is flushed before the row that names it is committed, and removed after that row has gone.

    A crash can therefore leave a blob too many, which `sweep` removes, but never one too few.
    """

    database: Database
    blobs: Blobs
    folder: Folder | None  # The data folder, which a cluster does not have.

    @contextmanager
    def reading(self, gallery_id: int) -> Iterator[tuple[Connection, Gallery]]:
        """A snapshot, and the gallery as it is in it."""
        with self.database.read() as connection:
            yield connection, galleries.live(galleries.by_id(connection, gallery_id))

    @contextmanager
    def changing(
        self, gallery_id: int, blobs: Mapping[str, Writer] | None = None
    ) -> Iterator[tuple[Connection, Gallery]]:
        """Store `blobs`, then open a transaction with the gallery locked, in which to write the rows that name them.

        That keeps large files out of the lock. A small one may be put inside the transaction instead.
        """
        blobs = blobs or {}
        try:
            for key, write in blobs.items():
                self.blobs.put(key, write)
            with self.database.write() as connection:
                gallery = galleries.live(galleries.by_id(connection, gallery_id, lock=True))
                for key, write in blobs.items():
                    if not self.blobs.exists(key):  # A sweep took it for an orphan. None can while we hold the lock.
                        self.blobs.put(key, write)
                yield connection, gallery
        except Exception as error:
            if blobs or isinstance(error, StorageFull):
                # A commit that raised may still have happened, so only the catalogue can say what to remove.
                with suppress(NearspanError):
                    self.sweep(gallery_id)
            raise

    def sweep(self, gallery_id: int | None = None, *, wait: bool = False) -> None:
        """Remove the blobs that no row names. While a backup reads them, wait for it or leave the sweep to it."""
        with self._beside_backups(wait) as free:
            if not free:
                return
            found: dict[int, set[str]] = {}
            for key in self.blobs.keys(None if gallery_id is None else gallery_prefix(gallery_id)):
                with suppress(ValueError):  # Somebody else's file, such as Finder's.
                    found.setdefault(int(key.partition("/")[0], 16), set()).add(key)
            with self.database.read() as connection:
                named = named_blobs(connection, gallery_id)
            for owner, keys in found.items():
                if keys - named:
                    with self.database.write() as connection:
                        galleries.by_id(connection, owner, lock=True)
                        self.blobs.delete(sorted(keys - named_blobs(connection, owner)))

    @contextmanager
    def _beside_backups(self, wait: bool) -> Iterator[bool]:
        if self.folder is None:
            yield True
            return
        with self.folder.lock("backup", shared=True, wait=wait) as free:
            if free:
                for leftover in self.folder.scratch.glob("backup*"):
                    leftover.unlink(missing_ok=True)
            yield free

    def check(self) -> None:
        self.database.check()
        self.blobs.check()


def named_blobs(connection: Connection, gallery_id: int | None = None) -> set[str]:
    """The key of every blob that the catalogue names."""
    named: set[str] = set()
    for column in (tables.packs.c.name, tables.models.c.file, tables.jobs.c.files):
        query = select(column)
        if gallery_id is not None:
            query = query.where(column.table.c.gallery_id == gallery_id)
        for value in connection.scalars(query):
            named.update(value.values() if isinstance(value, dict) else [value])
    return named
