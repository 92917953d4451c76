"""Immutable files by key: packs of samples, models, and jobs' files."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from app.errors import StorageFull, StorageUnavailable
from app.storage.folder import Folder, disk_errors, sync

Writer = Callable[[BinaryIO], object]
WRITE_BUFFER = 2**18  # A pack is written a sample at a time.


class BlobMissing(StorageUnavailable):
    """The blob is gone or cut short. If an erasure has just replaced it, the catalogue names its successor."""

    @classmethod
    def of(cls, key: str) -> "BlobMissing":
        return cls(f"The stored file {key} is missing or damaged. Restore it from a backup.")


class Blobs(Protocol):
    """A key is `<gallery prefix>/<name>`, made by the service alone and never used twice."""

    def put(self, key: str, write: Writer) -> None:
        """Store, durably, what `write` writes to a seekable file. Services go through `Store`, for its ledger."""

    def exists(self, key: str) -> bool: ...

    def read(self, key: str, start: int = 0, length: int | None = None) -> bytes: ...

    def on_disk(self, key: str) -> AbstractContextManager[BinaryIO]:
        """The blob as an open local file, for large ones."""

    def sizes(self, prefix: str | None = None) -> dict[str, int]:
        """The size of every blob, or of one gallery's, by key. Other people's files may be among them."""

    def delete(self, keys: list[str]) -> None:
        """Remove these, durably. One that is missing already is no error."""

    def check(self) -> None:
        """Raise unless the store can be used."""


class FolderBlobs:
    def __init__(self, folder: Folder) -> None:
        self._root = folder.blobs

    def put(self, key: str, write: Writer) -> None:
        # No row names the file until it is whole and flushed, so it needs no temporary name.
        path = self._root / key
        try:
            with disk_errors(), self._create(path) as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
                with suppress(FileNotFoundError):  # It was swept meanwhile, which `exists` will tell.
                    sync(path.parent)
        except StorageFull:
            path.unlink(missing_ok=True)
            raise

    def _create(self, path: Path) -> BinaryIO:
        while True:
            with suppress(FileNotFoundError):
                return path.open("wb", WRITE_BUFFER)
            path.parent.mkdir(exist_ok=True, mode=0o700)
            sync(self._root)

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def read(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self.on_disk(key) as file, disk_errors():
            file.seek(start)
            return file.read(-1 if length is None else length)

    @contextmanager
    def on_disk(self, key: str) -> Iterator[BinaryIO]:
        with disk_errors():
            try:
                file = (self._root / key).open("rb")
            except FileNotFoundError:
                self.check()
                raise BlobMissing.of(key) from None
        with file:
            yield file

    def sizes(self, prefix: str | None = None) -> dict[str, int]:
        found = {}
        with disk_errors():
            for path in self._root.glob(f"{prefix or '*'}/*"):
                with suppress(FileNotFoundError):
                    found[f"{path.parent.name}/{path.name}"] = path.stat().st_size
        return found

    def delete(self, keys: list[str]) -> None:
        with disk_errors():
            for key in keys:
                (self._root / key).unlink(missing_ok=True)
            for parent in {(self._root / key).parent for key in keys}:
                with suppress(OSError):  # It is not empty, or has gone.
                    sync(parent)
                    parent.rmdir()

    def check(self) -> None:
        if not os.access(self._root, os.R_OK | os.W_OK | os.X_OK):
            raise StorageUnavailable("The data folder is missing or cannot be written. Check its disk and its owner.")
