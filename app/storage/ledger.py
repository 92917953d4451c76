"""Which blobs are this catalogue's own, and so may be removed once no row names them.

That no row names a blob does not show that it is rubbish: the catalogue may be an old copy, or another installation's.
So the ledger lists each blob from the commit that first names it, and a draft vouches for it until then.
"""

import re
from collections.abc import Collection, Iterable
from typing import Protocol

from sqlalchemy import Connection, delete, inspect, select, text

from app.storage import tables
from app.storage.database import execute_for
from app.storage.folder import Folder, disk_errors
from app.storage.records import gallery_prefix, new_id

KEY = re.compile(r"[0-9a-f]{12}/[0-9a-f]{24}\.[a-z]+")
_ENTER = text("INSERT INTO ledger (gallery_id, blob) VALUES (:gallery_id, :blob) ON CONFLICT DO NOTHING")
_NAMING = (
    tables.packs.c.name,
    tables.models.c.file,
    tables.jobs.c.files,
    tables.visitor_pictures.c.file,
    tables.inbox.c.face,
)


def new_key(gallery_id: int, suffix: str) -> str:
    return f"{gallery_prefix(gallery_id)}/{new_id()}.{suffix}"


def gallery_of(key: str) -> int:
    return int(key.partition("/")[0], 16)


def enter(connection: Connection, key: str) -> None:
    connection.execute(_ENTER, {"gallery_id": gallery_of(key), "blob": key})


def entries(connection: Connection, gallery_id: int | None = None) -> set[str]:
    query = select(tables.ledger.c.blob)
    if gallery_id is not None:
        query = query.where(tables.ledger.c.gallery_id == gallery_id)
    return set(connection.scalars(query))


def strike(connection: Connection, gallery_id: int, keys: Collection[str]) -> None:
    own = delete(tables.ledger).where(tables.ledger.c.gallery_id == gallery_id)
    execute_for(connection, own, tables.ledger.c.blob, sorted(keys))


def named_blobs(connection: Connection, gallery_id: int | None = None, *, older: bool = False) -> set[str]:
    """The key of every blob that a row needs. An `older` catalogue, as a backup meets, may lack some tables."""
    named: set[str] = set()
    for column in _NAMING:
        if older and not inspect(connection).has_table(column.table.name):
            continue
        query = select(column).where(column.is_not(None))
        if gallery_id is not None:
            query = query.where(column.table.c.gallery_id == gallery_id)
        for value in connection.scalars(query):
            named.update(value.values() if isinstance(value, dict) else [value])
    return named


class Drafts(Protocol):
    """Notes that blobs are being written. They outlast a crash, and a transaction that is rolled back."""

    def open(self, key: str) -> None: ...

    def close(self, keys: Iterable[str]) -> None: ...

    def pending(self) -> set[str]:
        """Those that are open, and that `entries` may not list."""


class FolderDrafts:
    """An empty file for each. SQLite could not commit a note while the enrolment's own transaction is open."""

    def __init__(self, folder: Folder) -> None:
        self._root = folder.drafts

    def open(self, key: str) -> None:
        with disk_errors():
            (self._root / key.replace("/", "-")).touch()

    def close(self, keys: Iterable[str]) -> None:
        with disk_errors():
            for key in keys:
                (self._root / key.replace("/", "-")).unlink(missing_ok=True)

    def pending(self) -> set[str]:
        return set(filter(KEY.fullmatch, (path.name.replace("-", "/") for path in self._root.glob("*"))))
