"""The data folder: where things are in it, and its locks."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.errors import StorageFull, StorageUnavailable

RESERVE_BYTES = 2 * 2**20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FULL = "The server's disk is full, so nothing was changed. Free some space, then try again."


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.catalogue = root / "catalogue.db"
        self.blobs = root / "galleries"
        self.admin_key = root / "admin.key"
        self.journal = root / "sightings.journal"
        self.drafts = root / "drafts"
        self.scratch = root / "tmp"
        self.snapshot = self.scratch / "nearspan-snapshot.db"  # The catalogue's copy, while a backup is written.
        self._reserve = root / "nearspan.reserve"  # No file of anybody else's has such a name.

    def remove_snapshot(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self.snapshot}{suffix}").unlink(missing_ok=True)

    def prepare(self) -> None:
        """Make it, private to its owner."""
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        with suppress(PermissionError):  # A volume may be root's and open to all. What is put in it is still private.
            self.root.chmod(0o700)
        for part in (self.blobs, self.scratch, self.drafts, self.root / "locks"):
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

    def require_room(self) -> None:
        """Whoever adds data asks first. So a reserve is kept back, with which a full disk can still take a deletion."""
        with disk_errors():
            held = self._reserve.exists()
            if self._free() < (RESERVE_BYTES if held else 2 * RESERVE_BYTES):
                raise StorageFull(DISK_FULL)
            if not held:
                try:
                    self._reserve.write_bytes(bytes(2 * RESERVE_BYTES))  # A quota shows only when it is reached.
                    os.truncate(self._reserve, RESERVE_BYTES)
                except OSError:
                    self.release_reserve()
                    raise

    def release_reserve_if_needed(self) -> None:
        with disk_errors():
            if self._free() < RESERVE_BYTES:
                self.release_reserve()

    def _free(self) -> int:
        return shutil.disk_usage(self.root).free

    def release_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Flush a file, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise StorageFull(DISK_FULL) from error
        raise StorageUnavailable(
            f"The server's disk cannot be used: {error.strerror}. Check it, then try again."
        ) from error
