"""Zip archives."""

import io
import re
import stat
import struct
import zipfile
import zlib
from functools import partial
from typing import BinaryIO

from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest, NearspanError, UnsupportedFormat
from nearspan.files.entries import Archive, Bounds, Entry, clean_path, content_of, link_refused
from nearspan.files.signatures import SIGNATURE_BYTES

DIRECTORY_RECORD = b"PK\x01\x02"
ENCRYPTED_FLAG, UTF8_FLAG = 0x1, 0x800
UNICODE_PATH_FIELD = 0x7075
DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)
# Other scripts, read as Western, come out as box drawing and as runs of accents.
_GARBLED = re.compile("[\u2500-\u25a0]|[^\0-\x7f]{3}")


class ZipArchive(Archive):
    def __init__(self, file: BinaryIO, bounds: Bounds) -> None:
        self._zip = zipfile.ZipFile(_DirectoryGuard(file, bounds))
        self._zip.fp = file  # The directory has been read.
        self._members = self._zip.infolist()
        bounds.check_expansion(sum(member.file_size for member in self._members))
        if sum(member.compress_size for member in self._members) > bounds.packed_bytes:
            raise zipfile.BadZipFile("Entries overlap, so the same bytes would be unpacked again and again.")
        self.entries = []
        for position, member in enumerate(self._members):
            name = _name(member)
            if name and not name.endswith(("/", "\\")):
                if member.flag_bits & ENCRYPTED_FLAG:
                    raise UnsupportedFormat("The zip has a password. Pack it again without one.")
                path = clean_path(name)
                content = content_of(path, partial(self._first_bytes, member))
                self.entries.append(Entry(path, member.file_size, content, position))

    def _read(self, entry: Entry) -> bytes:
        # Asking for one byte more reaches the end, where the checksum is tested, even of an empty file.
        return self._unpack(self._members[entry.position], entry.size + 1)

    def _first_bytes(self, member: zipfile.ZipInfo) -> bytes:
        try:
            return self._unpack(member, SIGNATURE_BYTES)
        except NearspanError:
            return b""

    def _unpack(self, member: zipfile.ZipInfo, most: int) -> bytes:
        if stat.S_ISLNK(member.external_attr >> 16):
            raise link_refused()
        # zipfile bounds the output of no other method, so a few bytes of bzip2 or LZMA could fill the memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsupportedFormat("This file's compression is not supported. Pack the zip with Deflate, the default.")
        try:
            with self._zip.open(member) as file:
                return file.read(most)
        except DAMAGE as error:
            raise InvalidRequest("This file is damaged inside the zip. Pack it again.") from error


class _DirectoryGuard(io.RawIOBase):
    """Counts the directory's records as zipfile reads it, before it builds an object for each.

    The count at the end of a zip will not do: zipfile ignores it, and it may lie.
    """

    def __init__(self, file: BinaryIO, bounds: Bounds) -> None:
        self._file, self._bounds = file, bounds

    def read(self, size: int = -1, /) -> bytes:
        if size > 0:
            start, records = self._file.tell(), 0
            for done in range(0, size, MIB):
                self._file.seek(start + done)
                overlapping = min(MIB + len(DIRECTORY_RECORD) - 1, size - done)
                records += self._file.read(overlapping).count(DIRECTORY_RECORD)
                self._bounds.check_listing(records, done)
            self._file.seek(start)
        return self._file.read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def seekable(self) -> bool:
        return True


def _name(member: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 without saying so, and Explorer the system's code page without saying which."""
    if member.flag_bits & UTF8_FLAG or member.orig_filename.isascii():
        return _unicode_path(member.extra) or member.orig_filename
    raw = member.orig_filename.encode("cp437")
    try:
        return _unicode_path(member.extra) or raw.decode()
    except UnicodeDecodeError:
        name = raw.decode("cp850")  # Western Europe's. It has all the accented letters of the American 437.
    if _GARBLED.search(name):
        raise InvalidRequest(
            "The zip's names are in a local code page that it does not name, so the subjects' names would be garbled. "
            "Pack it with UTF-8 names: with 7-Zip and the parameter cu=on, or as a tar."
        )
    return name


def _unicode_path(extra: bytes) -> str | None:
    """The UTF-8 name that Info-ZIP, WinZip and WinRAR put beside a legacy one (APPNOTE 4.6.9)."""
    start = 0
    while start + 4 <= len(extra):
        field, size = struct.unpack_from("<HH", extra, start)
        if field == UNICODE_PATH_FIELD:
            return extra[start + 9 : start + 4 + size].decode(errors="replace")
        start += 4 + size
    return None
