"""A consistent copy of a data folder as a tar, and back."""

import os
import re
import shutil
import tarfile
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import URL, NullPool, create_engine

from app.errors import CannotStart
from app.storage.folder import Folder, disk_errors, sync
from app.storage.sqlite import Sqlite
from app.storage.store import named_blobs
from nearspan.errors import InvalidRequest

MEMBER = re.compile(r"catalogue\.db|admin\.key|galleries/[0-9a-f]{12}/[0-9a-f]{24}\.[a-z]+")


def write(folder: Folder, database: Sqlite, stream: BinaryIO) -> None:
    """Enrolment and recognition go on meanwhile. Only the removal of files waits, and with it erasures."""
    snapshot = folder.scratch / "backup.db"
    with folder.lock("backup"), disk_errors(), tarfile.open(fileobj=stream, mode="w|") as tar:
        try:
            snapshot.unlink(missing_ok=True)
            database.copy_to(str(snapshot))
            for key in sorted(_named_in(snapshot)):
                tar.add(folder.blobs / key, f"{folder.blobs.name}/{key}")
            if folder.admin_key.exists():
                tar.add(folder.admin_key, folder.admin_key.name)
            # Last, so that a backup that was cut short is no data folder at all.
            tar.add(snapshot, folder.catalogue.name)
        finally:
            snapshot.unlink(missing_ok=True)


def restore(folder: Folder, stream: BinaryIO) -> None:
    """Unpack a backup into a folder that holds no catalogue."""
    if folder.catalogue.exists():
        raise CannotStart(f"{folder.root} holds data already. Restore into an empty folder, set by NEARSPAN_DATA_DIR.")
    with disk_errors():
        folder.prepare()
        staged = Folder(folder.scratch / "restoring")
        try:
            _unpack(stream, staged.root)
            if not staged.catalogue.exists() or not all(
                (staged.blobs / k).exists() for k in _named_in(staged.catalogue)
            ):
                raise tarfile.ReadError("files are missing")
            shutil.rmtree(folder.blobs)
            for part in (staged.blobs, staged.admin_key, staged.catalogue):
                if part.exists():
                    part.replace(folder.root / part.name)
        except tarfile.TarError as error:
            raise InvalidRequest(f"This is not a whole nearspan backup ({error}). Nothing was restored.") from error
        finally:
            shutil.rmtree(staged.root, ignore_errors=True)
            folder.prepare()


def _unpack(stream: BinaryIO, root: Path) -> None:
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


def _named_in(catalogue: Path) -> set[str]:
    with create_engine(URL.create("sqlite", database=str(catalogue)), poolclass=NullPool).connect() as connection:
        return named_blobs(connection)
