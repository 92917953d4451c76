"""Files on disk as one tar, which is made while it is read. Nothing is copied to disk, or held in memory."""

import io
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from nearspan.core.domain import MIB

END = bytes(2 * tarfile.BLOCKSIZE)


class PackedFiles(io.RawIOBase):
    """Each member is a name and its file, or None for an empty one. `on_read` is told the share that has been read.

    It seeks only to its start and its end, which is enough to be measured, and to be sent again.
    """

    def __init__(self, members: Iterable[tuple[str, Path | None]], on_read: Callable[[float], None]) -> None:
        self._members = [(name, path, path.stat().st_size if path else 0) for name, path in members]
        self._size = sum(len(_header(name, size)) + size + _padding(size) for name, _, size in self._members) + len(END)
        self._on_read, self._position = on_read, 0
        self.seek(0)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if (offset, whence) == (0, io.SEEK_CUR):
            return self._position
        if offset:
            raise io.UnsupportedOperation("It seeks only to its start and its end.")
        self._position, self._pieces = (self._size, iter(())) if whence == io.SEEK_END else (0, self._all_pieces())
        self._piece = io.BytesIO()
        return self._position

    def readinto(self, buffer: Any) -> int:
        while not (count := self._piece.readinto(buffer)) and (piece := next(self._pieces, None)) is not None:
            self._piece = io.BytesIO(piece)
        self._position += count
        self._on_read(self._position / self._size)
        return count

    def _all_pieces(self) -> Iterator[bytes]:
        for name, path, size in self._members:
            yield _header(name, size)
            if path:
                with path.open("rb") as file:
                    for done in range(0, size, MIB):
                        length = min(MIB, size - done)
                        yield file.read(length).ljust(length, b"\0")  # One that has shrunk must not shift the rest.
            yield bytes(_padding(size))
        yield END


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(f"./{name}")  # A tar begins with a name, which must not look like another format's mark.
    member.size = size
    return member.tobuf()


def _padding(size: int) -> int:
    return -size % tarfile.BLOCKSIZE
