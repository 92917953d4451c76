"""Samples' values, laid end to end in packs.

One flush makes a whole batch durable, and reading a gallery takes few fetches. Regions are raw bytes, row by row, and
vectors little-endian float32; a sample's row holds its shape.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.storage import samples, tables
from app.storage.blobs import BlobMissing
from app.storage.records import Sample, gallery_prefix
from app.storage.store import Store, new_key
from app.storage.tables import packs

Values = NDArray[Any]
VECTOR_TYPE = np.dtype("<f4")


class Pack(NamedTuple):
    name: str
    first_sample: int
    last_sample: int


def dimensions(values: Values) -> tuple[int, int, int]:
    """A sample's (height, width, channels) columns."""
    if values.ndim == 1:
        return 0, len(values), 1
    return values.shape[0], values.shape[1], values.shape[2] if values.ndim == 3 else 1


def size(sample: Sample) -> int:
    """In bytes."""
    return sample.width * (sample.height * sample.channels or VECTOR_TYPE.itemsize)


def _view(data: bytes, start: int, sample: Sample) -> Values:
    if not sample.height:
        return np.frombuffer(data, VECTOR_TYPE, sample.width, start)
    shape = (sample.height, sample.width, sample.channels) if sample.channels > 1 else (sample.height, sample.width)
    return np.frombuffer(data, np.uint8, size(sample), start).reshape(shape)


def read(store: Store, gallery_id: int, wanted: Sequence[Sample]) -> Iterator[tuple[Sample, Values]]:
    """Each sample with its values, in the order given, less those that have been erased meanwhile."""
    for pack, run in groupby(wanted, lambda sample: sample.pack):
        group = list(run)
        try:
            yield from _read_pack(store, pack, group)
        except BlobMissing:
            with store.database.read() as connection:
                moved = samples.by_ids(connection, gallery_id, [sample.id for sample in group])
            if any(sample.pack == pack for sample in moved):
                raise damaged(gallery_id, moved) from None
            yield from read(store, gallery_id, moved)


def damaged(gallery_id: int, lost: Sequence[Sample]) -> BlobMissing:
    first, last = (f"{gallery_prefix(gallery_id)}-{sample.id}" for sample in (lost[0], lost[-1]))
    return BlobMissing(
        f"The stored file {lost[0].pack} is missing or cut short, with some of the samples {first} to {last}. "
        "Restore a backup, or delete those whose picture cannot be read."
    )


def _read_pack(store: Store, pack: str, group: Sequence[Sample]) -> list[tuple[Sample, Values]]:
    start = min(sample.start for sample in group)
    length = max(sample.start + size(sample) for sample in group) - start
    data = store.blobs.read(pack, start, length)
    if len(data) < length:
        raise BlobMissing.of(pack)
    return [(sample, _view(data, sample.start - start, sample)) for sample in group]


def add(connection: Connection, gallery_id: int, pack: Pack, *, tainted: bool = False) -> None:
    connection.execute(insert(packs), {"gallery_id": gallery_id, "tainted": tainted, **pack._asdict()})


def taint(connection: Connection, gallery_id: int, deleted: Sequence[Sample]) -> None:
    which = (packs.c.gallery_id == gallery_id) & (packs.c.name == bindparam("pack"))
    names = {sample.pack for sample in deleted}
    connection.execute(update(packs).where(which).values(tainted=True), [{"pack": name} for name in names])


def tainted(connection: Connection, gallery_id: int) -> list[Pack]:
    query = select(packs.c.name, packs.c.first_sample, packs.c.last_sample)
    return [Pack(*row) for row in connection.execute(query.where(packs.c.gallery_id == gallery_id, packs.c.tainted))]


def rewrite(store: Store, gallery_id: int, pack: Pack) -> None:
    """Replace a pack by one that holds only its remaining samples. The old file is left for the sweep."""
    with store.database.read() as connection:
        kept = samples.between(connection, gallery_id, pack.first_sample, pack.last_sample)
    old = b""
    with suppress(BlobMissing):  # A damaged pack must neither hold up an erasure nor lose more than it has lost.
        old = store.blobs.read(pack.name) if kept else b""
    data = b"".join(old[sample.start : sample.start + size(sample)] for sample in kept)
    key = new_key(gallery_id, "pack")
    with store.changing(gallery_id, {key: lambda file: file.write(data)} if kept else {}) as (connection, _):
        if not connection.execute(
            delete(packs).where(packs.c.gallery_id == gallery_id, packs.c.name == pack.name)
        ).rowcount:
            raise BlobMissing.of(pack.name)  # Another attempt at the same erasure has replaced it.
        if kept:
            left = len(samples.between(connection, gallery_id, pack.first_sample, pack.last_sample))
            add(connection, gallery_id, pack._replace(name=key), tainted=left < len(kept))
            relocate(connection, gallery_id, kept, key)


def relocate(connection: Connection, gallery_id: int, moved: Sequence[Sample], key: str) -> None:
    """Record that these samples now lie end to end in that pack."""
    starts = accumulate(map(size, moved), initial=0)
    rows = [{"sample": sample.id, "start": start} for sample, start in zip(moved, starts, strict=False)]
    which = (tables.samples.c.gallery_id == gallery_id) & (tables.samples.c.id == bindparam("sample"))
    connection.execute(update(tables.samples).where(which).values(pack=key), rows)
