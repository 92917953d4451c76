"""The inbox of sightings in a cluster: a table, with each unknown face in the bucket."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import orjson
from sqlalchemy import Text, bindparam, cast, column, delete, func, insert, select
from sqlalchemy.dialects.postgresql import JSON

from app.errors import StorageUnavailable
from app.storage import ledger
from app.storage.inbox import BATCH
from app.storage.packs import FETCHES_AT_ONCE
from app.storage.records import InboxEntry
from app.storage.store import Store, new_key
from app.storage.tables import inbox

DRAINING_LOCK = int.from_bytes(b"sighting")
COLUMNS = [inbox.c[name] for name in InboxEntry._fields]
_GIVEN = (
    func.json_to_recordset(cast(bindparam("entries", type_=Text), JSON))
    .table_valued(*(column(own.name, own.type) for own in COLUMNS))
    .render_derived(with_types=True)
)
# One statement, and so one round trip, for any number of entries.
ADD = insert(inbox).from_select(COLUMNS, select(_GIVEN)).returning(inbox.c.id)


class InboxTable:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._add = store.database.prepare(ADD)

    async def add(self, entries: Sequence[InboxEntry]) -> None:
        rows = [entry._asdict() for entry in entries]
        if seen := [row for row in rows if row["face"]]:
            puts = (asyncio.to_thread(self._put_face, row["gallery_id"], row["face"]) for row in seen)
            for row, key in zip(seen, await asyncio.gather(*puts), strict=True):
                row["face"] = key
        await self._add(entries=orjson.dumps(rows).decode())

    def _put_face(self, gallery_id: int, face: bytes) -> str | None:
        """While the store is down, the sighting is kept without it."""
        key = new_key(gallery_id, "face")
        with suppress(StorageUnavailable):
            self._store.put_draft(key, lambda file: file.write(face))
            return key
        return None

    def _face(self, key: str) -> bytes | None:
        with suppress(StorageUnavailable):
            return self._store.blobs.read(key)
        return None

    def is_empty(self) -> bool:
        with self._store.database.read() as connection:
            return connection.scalar(select(inbox.c.id).limit(1)) is None

    def drain(self, handle: Callable[[list[InboxEntry]], None]) -> None:
        while self._drain_batch(handle) == BATCH:
            pass

    def _drain_batch(self, handle: Callable[[list[InboxEntry]], None]) -> int:
        with self._store.database.write() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(DRAINING_LOCK)))
            rows = connection.execute(select(inbox.c.id, *COLUMNS).order_by(inbox.c.id).limit(BATCH)).all()
            with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:  # Whoever reads sightings waits for this.
                faces = {row.face: pool.submit(self._face, row.face) for row in rows if row.face}
            handle([InboxEntry._make(row[1:])._replace(face=row.face and faces[row.face].result()) for row in rows])
            connection.execute(delete(inbox).where(inbox.c.id.in_([row.id for row in rows])))
        if kept := [row for row in rows if row.face]:
            with suppress(StorageUnavailable), self._store.database.write() as connection:  # Or a sweep does it later.
                self._store.blobs.delete([row.face for row in kept])
                for row in kept:
                    ledger.strike(connection, row.gallery_id, [row.face])
        return len(rows)
