"""A consistent copy of a data folder as a tar, and back."""

import io
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from app.errors import CannotStart
from app.storage import damage, ledger
from app.storage.blobs import BlobMissing, FolderBlobs
from app.storage.folder import Folder, disk_errors, sync
from app.storage.inbox import Journal
from app.storage.sqlite import Sqlite
from nearspan.errors import InvalidRequest

MEMBER = re.compile(rf"catalogue\.db|admin\.key|sightings\.journal|galleries/{ledger.KEY.pattern}")
STAGING = "nearspan-restoring-"


def write(folder: Folder, database: Sqlite, stream: BinaryIO, *, allow_damage: bool = False) -> str | None:
    """Enrolment and recognition go on meanwhile. Only the removal of files waits, and with it erasures.

    Return what was damaged, where that is allowed.
    """
    waiting = Journal(folder).contents()  # First: what is merged meanwhile is then in both, which does no harm.
    with folder.lock("backup"), _snapshot(folder, database) as (connection, catalogue):
        named = ledger.named_blobs(connection, older=True)
        faults = damage.find(FolderBlobs(folder), connection, named)
        found = damage.describe(faults, str(folder.blobs)) if faults else None
        if found and not allow_damage:
            raise BlobMissing(
                f"No backup was written: {found} Take these from an earlier backup, delete the samples or models "
                "that they hold, or add --allow-damage to save all that is left."
            )
        with tarfile.open(fileobj=stream, mode="w|") as tar:
            for key in sorted(named):
                path = folder.blobs / key
                with path.open("rb") if path.exists() else io.BytesIO() as file:
                    _add(tar, f"{folder.blobs.name}/{key}", file)
            if folder.admin_key.exists():
                _add(tar, folder.admin_key.name, io.BytesIO(folder.admin_key.read_bytes()))
            if waiting:
                _add(tar, folder.journal.name, io.BytesIO(waiting))
            # Last, so that a backup that was cut short is no data folder at all.
            _add(tar, folder.catalogue.name, catalogue)
    return found


@contextmanager
def _snapshot(folder: Folder, database: Sqlite) -> Iterator[tuple[Connection, BinaryIO]]:
    """The live rows and nothing that was deleted, to query and as a file. It is in memory if the disk is short."""
    size = sum(path.stat().st_size for path in folder.root.glob(f"{folder.catalogue.name}*"))
    on_disk = shutil.disk_usage(folder.root).free > 2 * size
    address = folder.snapshot.as_uri() if on_disk else "file:/snapshot?vfs=memdb"
    folder.remove_snapshot()
    try:
        with _opened(address) as connection:
            database.copy_to(address)
            driver = connection.connection.driver_connection
            assert driver
            with folder.snapshot.open("rb") if on_disk else io.BytesIO(driver.serialize()) as file:
                yield connection, file
    finally:
        folder.remove_snapshot()


def _opened(address: str) -> Connection:
    return create_engine("sqlite://", creator=lambda: sqlite3.connect(address, uri=True), poolclass=NullPool).connect()


def _add(tar: tarfile.TarFile, name: str, file: BinaryIO) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = file.seek(0, os.SEEK_END), 0o600, int(time.time())
    file.seek(0)
    tar.addfile(member, file)


class Restored(NamedTuple):
    made: float  # When the backup was.
    keys: list[tuple[str, str, str]]  # The id, name and role of each that works in it.
    damage: str | None


def restore(folder: Folder, stream: BinaryIO) -> Restored:
    """Unpack a backup where it replaces nothing. Its catalogue stays in the format that it has."""
    for part in (folder.blobs, folder.admin_key, folder.journal, *folder.root.glob(f"{folder.catalogue.name}*")):
        if any(part.iterdir()) if part.is_dir() else part.exists():
            raise CannotStart(
                f"{folder.root} holds data already, in {part.name}. Nothing was changed. "
                "Restore into an empty folder, set by NEARSPAN_DATA_DIR."
            )
    with disk_errors():
        folder.prepare()
        for leftover in folder.scratch.glob(f"{STAGING}*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(prefix=STAGING, dir=folder.scratch) as root:
            staged = Folder(Path(root))
            try:
                made = _unpack(stream, staged.root)
                faults = _check(staged)
                keys = _keys(staged)
            except (tarfile.TarError, DBAPIError) as error:
                cause = error.orig if isinstance(error, DBAPIError) else error
                raise InvalidRequest(f"This is not a whole nearspan backup ({cause}). Nothing was restored.") from error
            for part in (staged.blobs, staged.admin_key, staged.journal, staged.catalogue):
                if part.exists():
                    part.replace(folder.root / part.name)
        sync(folder.root)
    return Restored(made, keys, damage.describe(faults, str(folder.blobs)) if faults else None)


def _check(staged: Folder) -> dict[str, str]:
    if not staged.catalogue.exists():
        raise tarfile.ReadError("the catalogue is missing")
    with _opened(f"{staged.catalogue.as_uri()}?immutable=1") as connection:
        named = ledger.named_blobs(connection, older=True)
        if absent := sorted(key for key in named if not (staged.blobs / key).exists()):
            raise tarfile.ReadError(f"{absent[0]} is missing")
        return damage.find(FolderBlobs(staged), connection, named)


def _keys(staged: Folder) -> list[tuple[str, str, str]]:
    with _opened(f"{staged.catalogue.as_uri()}?immutable=1") as connection:
        return list(map(tuple, connection.exec_driver_sql("SELECT id, name, role FROM keys ORDER BY created")))


def _unpack(stream: BinaryIO, root: Path) -> float:
    """Return when its last file, the catalogue, was written."""
    made = 0.0
    with tarfile.open(fileobj=stream, mode="r|*") as tar:
        for member in tar:
            source = tar.extractfile(member) if member.isfile() and MEMBER.fullmatch(member.name) else None
            if source is None:
                raise tarfile.ReadError(f"it holds {member.name!r}")
            path = root / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(source), path.open("wb") as file:
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
            sync(path.parent)
            made = member.mtime
    return made
