"""Finding stored files that are missing, cut short or altered."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from itertools import groupby

from sqlalchemy import Connection, select

from app.storage import packs, tables
from app.storage.blobs import Blobs
from app.storage.records import Sample, gallery_prefix

MOST_NAMED = 10


def require_whole(blobs: Blobs, connection: Connection, gallery_id: int, rows: Sequence[Sample]) -> None:
    """Raise unless each sample's pack is long enough to hold it. It reads no pack, so it is quick at any size."""
    sizes = blobs.sizes(gallery_prefix(gallery_id))
    cut = [row for row in rows if row.start + packs.size(row) > sizes.get(row.pack, 0)]
    current = set(connection.scalars(select(tables.packs.c.name).where(tables.packs.c.gallery_id == gallery_id)))
    if lost := [row for row in cut if row.pack in current]:  # An erasure may have replaced the others meanwhile.
        raise packs.damaged(gallery_id, [row for row in lost if row.pack == lost[0].pack])


def find(blobs: Blobs, connection: Connection, named: set[str]) -> dict[str, str]:
    """What is wrong with each of the named blobs that is not as it was written. It reads them all."""
    sizes = blobs.sizes()
    faults = dict.fromkeys(named - sizes.keys(), "is missing")
    for pack, altered in _altered_samples(blobs, connection, named - faults.keys()):
        faults[pack] = f"is cut short or altered, in the samples {altered[0]} to {altered[-1]}"
    for file in connection.scalars(select(tables.models.c.file)):
        if file not in faults and not _is_whole_zip(blobs, file):
            faults[file] = "is a model that is cut short or altered"
    return faults


def describe(faults: dict[str, str], folder: str) -> str:
    lines = [f"{folder}/{key} {fault}" for key, fault in sorted(faults.items())[:MOST_NAMED]]
    more = len(faults) - len(lines)
    return "; ".join(lines) + (f"; and {more:,} more files are damaged." if more else ".")


def _altered_samples(blobs: Blobs, connection: Connection, present: set[str]) -> Iterator[tuple[str, list[str]]]:
    samples = tables.samples
    # Only columns that every catalogue has: a backup is checked as it is, with no migration.
    needed = (samples.c[name] for name in Sample._fields if name not in Sample._field_defaults)
    query = select(*samples.c["gallery_id", "content_digest"], *needed)
    for pack, rows in groupby(connection.execute(query.order_by(samples.c.gallery_id, samples.c.id)), lambda r: r.pack):
        if pack not in present:
            continue
        altered = []
        with blobs.on_disk(pack) as file:
            for gallery_id, digest, *fields in rows:
                sample = Sample(*fields)
                file.seek(sample.start)
                if not hashlib.sha256(file.read(packs.values_size(sample))).digest().startswith(digest):
                    altered.append(f"{gallery_prefix(gallery_id)}-{sample.id}")
        if altered:
            yield pack, altered


def _is_whole_zip(blobs: Blobs, key: str) -> bool:
    try:
        with blobs.on_disk(key) as file, zipfile.ZipFile(file) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, NotImplementedError, OSError, ValueError):
        return False
