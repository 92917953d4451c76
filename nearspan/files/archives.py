"""Opening a zip, tar, tar.gz, .npz or .mat file by its bytes."""

import gzip
import io
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from nearspan.core.domain import MIB, Kind, Limits
from nearspan.errors import InvalidRequest, TooLarge, UnsupportedFormat
from nearspan.files import matlab, tars, zips
from nearspan.files.entries import Archive, Bounds, Entry
from nearspan.files.labelled_sets import SetArchive, is_set, read_set

__all__ = ["Archive", "Entry", "open_archive"]

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08", b"PK00")
GZIP_SIGNATURE = b"\x1f\x8b"


@contextmanager
def open_archive(file: BinaryIO, limits: Limits, kind: Kind = "image") -> Iterator[Archive]:
    """List the files of an open, seekable archive, within the limits. Nothing is extracted.

    The samples of a `.mat` or `.npz` set become the files that a gallery of this `kind` takes.
    """
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if size > limits.archive_bytes:
        raise TooLarge(
            f"The archive has {size / MIB:,.0f} MiB, and the limit is {limits.archive_bytes / MIB:,.0f} MiB. Split it."
        )
    try:
        archive = _listed(file, Bounds(limits, size), kind)
    except (*zips.DAMAGE, *tars.DAMAGE) as error:
        raise InvalidRequest("The archive is truncated or damaged. Pack it again, and send all of it.") from error
    yield archive


def _listed(file: BinaryIO, bounds: Bounds, kind: Kind) -> Archive:
    start = file.read(len(matlab.SIGNATURE))
    file.seek(0)
    zipped = zips.ZipArchive(file, bounds) if start.startswith(ZIP_SIGNATURES) else None
    if start == matlab.SIGNATURE or (zipped and is_set([entry.path for entry in zipped.entries])):
        return SetArchive(read_set(file, bounds), kind, bounds)
    if zipped:
        return zipped
    stream = gzip.GzipFile(fileobj=file) if start.startswith(GZIP_SIGNATURE) else file
    try:
        tarfile.TarInfo.frombuf(stream.read(tarfile.BLOCKSIZE), "utf-8", "replace")
    except tarfile.HeaderError:
        raise UnsupportedFormat("This is no zip, tar or tar.gz with files in it. Pack the folder as one.") from None
    stream.seek(0)
    return tars.TarArchive(stream, bounds)
