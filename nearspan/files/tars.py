"""Tar archives, plain or gzipped. One pass lists them, and a second reads them."""

import gzip
import io
import tarfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import BinaryIO

from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, TooLarge
from nearspan.files.entries import Archive, Bounds, Entry, clean_path, content_of, link_refused
from nearspan.files.signatures import SIGNATURE_BYTES

DAMAGE = (tarfile.TarError, zlib.error, EOFError, OSError, ValueError, OverflowError, IndexError, RecursionError)
NO_DATA = -1
# For one entry's long name and extended attributes. A Mac's resource fork can be among them.
LONGEST_HEADER = 4 * MIB
MOST_PAX_KEYWORDS = 256
READ_AHEAD = 128 * MIB


class TarArchive(Archive):
    def __init__(self, file: BinaryIO | gzip.GzipFile, bounds: Bounds) -> None:
        self._file = file
        self._expected: deque[Entry] = deque()
        self._ahead: dict[int, bytes] = {}  # By position.
        # A hard link sorts beside its target, since going back in a gzip stream means starting it again.
        self.entries = sorted(_list(file, bounds), key=lambda entry: entry.position)

    def expect(self, order: Sequence[Entry]) -> None:
        if isinstance(self._file, gzip.GzipFile) and any(a.position > b.position for a, b in pairwise(order)):
            self._expected = deque(entry for entry in order if entry.position != NO_DATA)

    def _read(self, entry: Entry) -> bytes:
        if entry.position == NO_DATA:
            raise link_refused()
        if entry.position not in self._ahead:
            self._read_ahead(entry)
        return self._ahead[entry.position]

    def _read_ahead(self, first: Entry) -> None:
        """Read a file, and in the same pass as many as fit of those that are expected after it."""
        while self._expected and self._expected.popleft() is not first:
            pass
        sizes, room = {first.position: first.size}, READ_AHEAD
        while self._expected and (room := room - self._expected[0].size) >= 0:
            entry = self._expected.popleft()
            sizes[entry.position] = entry.size
        self._ahead.clear()
        for position in sorted(sizes):
            self._file.seek(position)
            self._ahead[position] = self._file.read(sizes[position])


class _HeaderGuard(io.RawIOBase):
    """Bounds what tarfile reads for one entry's header, which it would take into memory at any stated size."""

    def __init__(self, file: BinaryIO | gzip.GzipFile) -> None:
        self._file = file
        self.allowance = LONGEST_HEADER
        self.last_read = b""

    def read(self, size: int = -1, /) -> bytes:
        self.allowance -= size
        if size < 0 or self.allowance < 0:
            raise TooLarge("An entry's name or attributes are too long. Pack the tar again, with --no-xattrs.")
        self.last_read = self._file.read(size)
        return self.last_read

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()


def _list(file: BinaryIO | gzip.GzipFile, bounds: Bounds) -> Iterator[Entry]:
    stream = _HeaderGuard(file)
    files: dict[str, Entry] = {}
    name_bytes = linked_bytes = 0
    for count, member in enumerate(_members(stream, bounds), 1):
        name_bytes += len(member.name)
        bounds.check_listing(count, name_bytes)
        if member.isdir():
            continue
        path = clean_path(member.name)
        if member.isreg() and not member.issparse():
            first_bytes = partial(stream.read, min(member.size, SIGNATURE_BYTES))
            files[path] = Entry(path, member.size, content_of(path, first_bytes), member.offset_data)
            yield files[path]
        elif member.islnk() and (target := files.get(clean_path(member.linkname))):
            linked_bytes += target.size
            bounds.check_expansion(member.offset_data + linked_bytes)
            yield Entry(path, target.size, content_of(path, bytes), target.position)
        else:
            yield Entry(path, 0, content_of(path, bytes), NO_DATA)


def _members(stream: _HeaderGuard, bounds: Bounds) -> Iterator[tarfile.TarInfo]:
    with tarfile.TarFile(fileobj=stream, encoding="utf-8", errors="replace") as tar:
        while (member := tar.next()) is not None:
            if member.size < 0 or len(tar.pax_headers) > MOST_PAX_KEYWORDS:
                raise tarfile.HeaderError
            bounds.check_expansion(tar.offset)
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            yield member
            stream.allowance = LONGEST_HEADER
    # tarfile takes a cut or damaged header for the end, which would silently lose the rest.
    if stream.last_read != bytes(tarfile.BLOCKSIZE):
        raise InvalidRequest("The tar is truncated or damaged. Pack it again, and send the whole file.")
    # gzip tests its checksum at the very end.
    while stream.last_read:
        stream.allowance = MIB
        stream.read(MIB)
        bounds.check_expansion(stream.tell())
