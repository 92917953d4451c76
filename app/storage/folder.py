"""The data folder: where things are in it, and its locks."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.errors import StorageFull, StorageUnavailable
from nearspan.errors import NearspanError

RESERVE_BYTES = 2**20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FULL = "The server's disk is full, so nothing was changed. Free some space, then try again."


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def catalogue(self) -> Path:
        return self.root / "catalogue.db"

    @property
    def blobs(self) -> Path:
        return self.root / "galleries"

    @property
    def admin_key(self) -> Path:
        return self.root / "admin.key"

    @property
    def scratch(self) -> Path:
        return self.root / "tmp"

    def prepare(self) -> None:
        """Make it, private to its owner."""
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.root.chmod(0o700)
        for part in (self.blobs, self.scratch, self.root / "locks"):
            part.mkdir(exist_ok=True, mode=0o700)
        sync(self.root)

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
        """Hold a lock across threads and processes; yield whether it was had.

        The kernel frees it when its holder dies, so none is ever stale.
        """
        with disk_errors():
            descriptor = os.open(self.root / "locks" / name, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                yield False
            else:
                yield True
        finally:
            os.close(descriptor)

    def hold_reserve(self) -> None:
        """Keep some room back from samples and models, so that a full disk can still record a failure or a deletion."""
        reserve = self.root / "reserve"
        if not reserve.exists() or reserve.stat().st_size < RESERVE_BYTES:
            reserve.write_bytes(bytes(RESERVE_BYTES))

    def release_reserve(self) -> None:
        (self.root / "reserve").unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Flush a file, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def disk_error(error: OSError) -> NearspanError:
    if error.errno in NO_ROOM:
        return StorageFull(DISK_FULL)
    return StorageUnavailable(f"The server's disk cannot be used: {error.strerror}. Check it, then try again.")


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise disk_error(error) from error
