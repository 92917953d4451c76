"""`nearspan migrate`: copying a data folder into an empty cluster, and checking the copy."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, Select, Table, insert, select, text

from app.errors import CannotStart, StorageUnavailable
from app.services.keys import FROM_FOLDER
from app.storage import keys, tables
from app.storage.blobs import Blobs
from app.storage.folder import Folder
from app.storage.ledger import named_blobs
from app.storage.records import new_id
from app.storage.store import Store

Say = Callable[[str], object]
ROWS_AT_A_TIME = 5000
FILES_AT_ONCE = 8
NOT_COPIED = (tables.ledger, tables.clock)  # Each file is entered before it is copied, and a cluster has its own clock.
FORMER_ADMIN = "the data folder's admin key"
UNCHANGED = "The cluster's catalogue is unchanged, and the command can be run again."


def copy_folder(source: Store, folder: Folder, target: Store, say: Say) -> None:
    """The cluster shows all of the folder or none of it. The folder keeps its data."""
    with source.database.read() as old, target.database.write() as new:
        # Until the commit, this keeps out both a new gallery and a sweep, which would take the copied files.
        new.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        new.execute(text("LOCK TABLE galleries IN EXCLUSIVE MODE"))
        _require_empty(new)
        _copy_blobs(source.blobs, target, sorted(named_blobs(old)), say)
        _copy_catalogue(old, new, say)
        _keep_admin_key(old, new, folder, say)
    target.sweep()  # What a run that was cut off had copied, and the folder has erased since.
    say(f"The cluster holds all that {folder.root} does. Remove the folder: no erasure will reach it.")


def _own(table: Table) -> Select[*tuple[Any, ...]]:
    """A table's rows, less the first admin key, which a cluster takes from its settings."""
    return select(table).where(table.c.id != keys.FIRST_ADMIN) if table is tables.keys else select(table)


def _require_empty(connection: Connection) -> None:
    for table in (tables.galleries, tables.keys):
        if connection.execute(_own(table).limit(1)).first():
            raise CannotStart(
                f"The cluster has {table.name} already. Use an empty database, or move single galleries by "
                "exporting and importing them."
            )


def _copy_blobs(source: Blobs, target: Store, names: Sequence[str], say: Say) -> None:
    target.blobs.check()
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        copied = list(pool.map(partial(_copy_blob, source, target), names))
    for name, present in zip(names, copied, strict=True):
        if not present:
            say(f"The file {name} is missing from the folder, and so will be from the cluster.")
    say(f"files: {sum(copied):,} copied, read back and equal")


def _copy_blob(source: Blobs, target: Store, key: str) -> bool:
    if not source.exists(key):
        return False
    with source.on_disk(key) as original:
        target.put_draft(key, partial(shutil.copyfileobj, original))
    if _file_digest(source, key) != _file_digest(target.blobs, key):
        raise StorageUnavailable(f"The store gave back other bytes for {key} than it was given. {UNCHANGED}")
    return True


def _file_digest(blobs: Blobs, key: str) -> bytes:
    with blobs.on_disk(key) as file:
        return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]


def _copy_catalogue(old: Connection, new: Connection, say: Say) -> None:
    """Unfinished jobs come along, and the workers find them as they find any that has lost its entry."""
    for table in tables.metadata.sorted_tables:
        if table in NOT_COPIED:
            continue
        before, original, count = _rows_digest(new, table), 0, 0
        for rows in _rows(old, table):
            new.execute(insert(table), [row._asdict() for row in rows])
            original, count = original + _digest(rows), count + len(rows)
        if _rows_digest(new, table) != before + original:
            raise StorageUnavailable(f"The copy of the table {table.name} differs from the folder's. {UNCHANGED}")
        new.execute(text(f"ANALYZE {table.name}"))
        say(f"{table.name}: {count:,} copied, read back and equal")


def _rows(connection: Connection, table: Table) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    return connection.execute(_own(table).execution_options(yield_per=ROWS_AT_A_TIME)).partitions()


def _rows_digest(connection: Connection, table: Table) -> int:
    return sum(map(_digest, _rows(connection, table)))


def _digest(rows: Sequence[Row[*tuple[Any, ...]]]) -> int:
    """A sum, since the two databases give rows in different orders."""
    return sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)


def _keep_admin_key(old: Connection, new: Connection, folder: Folder, say: Say) -> None:
    """Callers that hold the key that the folder made go on working, until somebody revokes it."""
    admin = keys.get(old, keys.FIRST_ADMIN)
    if admin and admin.name == FROM_FOLDER and folder.admin_key.exists():
        secret = folder.admin_key.read_text().strip()
        if keys.id_of(old, secret) == admin.id and keys.id_of(new, secret) is None:
            kept = replace(admin, id=new_id(), name=FORMER_ADMIN)
            keys.add(new, kept, secret)
            say(f"The folder's admin key works too, until you revoke it: DELETE /v1/keys/{kept.id}")
