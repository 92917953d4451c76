"""What callers send: files and vectors."""

import unicodedata
from dataclasses import dataclass
from typing import IO

from app.storage.records import GalleryRow
from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest

LONGEST_FILENAME = 255


@dataclass(frozen=True, slots=True)
class Upload:
    """One file of a request, within the spool that holds them all."""

    filename: str | None
    spool: IO[bytes]
    start: int
    size: int

    def read(self) -> bytes:
        self.spool.seek(self.start)
        return self.spool.read(self.size)

    def copy_to(self, file: IO[bytes]) -> None:
        self.spool.seek(self.start)
        for done in range(0, self.size, MIB):
            file.write(self.spool.read(min(MIB, self.size - done)))


def clean_filename(name: str) -> str:
    """The file's own name, without its folders, as printable text."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/").rpartition("/")[2])
    return (name if name.isprintable() else "".join(c for c in name if c.isprintable()))[-LONGEST_FILENAME:]


def label(filename: str | None, index: int) -> str:
    """How an error names an upload. One with no name is counted as people count, from 1."""
    return filename or f"Sample {index + 1} of the request"


def check_kind(gallery: GalleryRow, *, vectors: bool) -> None:
    if vectors and gallery.kind != "vector":
        raise InvalidRequest(f"This is a {gallery.kind} gallery. Send pictures as multipart `files`, not vectors.")
    if not vectors and gallery.kind == "vector":
        raise InvalidRequest('This is a vector gallery. Send JSON, {"vectors": [[...], ...]}, not pictures.')
