"""What callers send: files and vectors."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from app.storage.records import Gallery
from nearspan.errors import InvalidRequest
from nearspan.regions import check_shape

LONGEST_FILENAME = 255
# Beyond these, sums of squares leave the range of float32.
SMALLEST_PEAK, LARGEST_PEAK = 1e-15, 1e15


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


def clean_filename(name: str) -> str:
    """The file's own name, without its folders, as printable text."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/").rpartition("/")[2])
    return (name if name.isprintable() else "".join(c for c in name if c.isprintable()))[-LONGEST_FILENAME:]


def label(filename: str | None, index: int) -> str:
    """How an error names an upload."""
    return filename or f"Upload {index}"


def as_vector(values: Sequence[float] | NDArray[np.floating]) -> NDArray[np.float32]:
    vector = np.asarray(values)
    peak = float(np.abs(vector).max(initial=0))
    if not peak <= LARGEST_PEAK:
        raise InvalidRequest(f"Each value must be a finite number, no larger than {LARGEST_PEAK:g}. Check for NaN.")
    if peak < SMALLEST_PEAK:
        raise InvalidRequest("The vector is empty or all zeros, so it describes nothing. Check how it was made.")
    return vector.astype("<f4")


def check_fits(shape: tuple[int, ...], gallery_shape: tuple[int, ...]) -> None:
    """Refuse a vector of another length than its gallery's, or a region of a very different shape."""
    if len(shape) > 1:
        if shape[:2] != gallery_shape:
            check_shape((shape[0], shape[1]), (gallery_shape[0], gallery_shape[1]))
    elif shape != gallery_shape:
        raise InvalidRequest(f"The vector has {shape[0]} values, and this gallery's have {gallery_shape[0]}.")


def check_kind(gallery: Gallery, *, vectors: bool) -> None:
    if vectors and gallery.kind != "vector":
        raise InvalidRequest(f"This is a {gallery.kind} gallery. Send pictures as multipart `files`, not vectors.")
    if not vectors and gallery.kind == "vector":
        raise InvalidRequest('This is a vector gallery. Send JSON, {"vectors": [[...], ...]}, not pictures.')
