"""Samples' values, laid end to end in packs.

One flush makes a whole batch durable, and reading a gallery takes few fetches. Regions are raw bytes, row by row, and
vectors little-endian float32; a sample's row holds its shape. A face's analysis follows its pixels, so whatever erases
the one erases the other.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from app.storage import analyses, samples, tables
from app.storage.blobs import BlobMissing, Blobs
from app.storage.records import Pack, Sample, gallery_prefix
from app.storage.store import Store, new_key
from app.storage.tables import packs
from nearspan.faces import Analysis

Values = NDArray[Any]
VECTOR_TYPE = np.dtype("<f4")
FETCHES_AT_ONCE = 16


class Stored(NamedTuple):
    sample: Sample
    values: Values
    analysis: Analysis | None


def dimensions(values: Values) -> tuple[int, int, int]:
    """A sample's (height, width, channels) columns."""
    if values.ndim == 1:
        return 0, len(values), 1
    return values.shape[0], values.shape[1], values.shape[2] if values.ndim == 3 else 1


def values_size(sample: Sample) -> int:
    """In bytes."""
    return sample.width * (sample.height * sample.channels or VECTOR_TYPE.itemsize)


def size(sample: Sample) -> int:
    """The bytes that it takes in its pack."""
    return values_size(sample) + sample.analysis_size


def _stored(data: bytes, start: int, sample: Sample) -> Stored:
    if not sample.height:
        return Stored(sample, np.frombuffer(data, VECTOR_TYPE, sample.width, start), None)
    shape = (sample.height, sample.width, sample.channels) if sample.channels > 1 else (sample.height, sample.width)
    pixels = np.frombuffer(data, np.uint8, values_size(sample), start).reshape(shape)
    analysis = data[start + pixels.nbytes : start + size(sample)]
    return Stored(sample, pixels, analyses.unpacked(analysis) if analysis else None)


def read(store: Store, gallery_id: int, wanted: Sequence[Sample]) -> Iterator[Stored]:
    """In the order given, less those that have been erased meanwhile."""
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


def _read_pack(store: Store, pack: str, group: Sequence[Sample]) -> list[Stored]:
    start = min(sample.start for sample in group)
    length = max(sample.start + size(sample) for sample in group) - start
    data = store.blobs.read(pack, start, length)
    if len(data) < length:
        raise BlobMissing.of(pack)
    return [_stored(data, sample.start - start, sample) for sample in group]


def add(connection: Connection, gallery_id: int, pack: Pack) -> None:
    connection.execute(insert(packs), {"gallery_id": gallery_id, "tainted": False, **pack._asdict()})


def taint(connection: Connection, gallery_id: int, deleted: Sequence[Sample]) -> None:
    which = (packs.c.gallery_id == gallery_id) & (packs.c.name == bindparam("pack"))
    names = {sample.pack for sample in deleted}
    connection.execute(update(packs).where(which).values(tainted=True), [{"pack": name} for name in names])


def listed(connection: Connection, gallery_id: int, *conditions: ColumnElement[bool]) -> list[Pack]:
    """In the order of their samples."""
    query = select(*packs.c[Pack._fields]).where(packs.c.gallery_id == gallery_id, *conditions)
    return list(map(Pack._make, connection.execute(query.order_by(packs.c.first_sample))))


def first_tainted(connection: Connection, gallery_id: int) -> list[Pack]:
    return listed(connection, gallery_id, packs.c.tainted)[:1]


def replace_analyses(store: Store, gallery_id: int, fresh: Mapping[int, Analysis]) -> None:
    """A transaction for each pack, so that other writers get their turns. Deleted samples are passed over."""
    waiting = sorted(fresh)
    while waiting:
        with store.changing(gallery_id) as (connection, _):
            done = waiting[0]
            for pack in listed(connection, gallery_id, packs.c.first_sample <= done, packs.c.last_sample >= done):
                rewrite(store, connection, gallery_id, [pack], fresh)
                done = pack.last_sample
        waiting = [sample_id for sample_id in waiting if sample_id > done]
    store.sweep(gallery_id)


def rewrite(
    store: Store, connection: Connection, gallery_id: int, run: Sequence[Pack], fresh: Mapping[int, Analysis] = {}
) -> None:
    """Replace packs that follow one another by one with their remaining samples, and any `fresh` analyses of them.

    The gallery is locked, so no deleted sample is copied. The old files are left for the sweep.
    """
    new = Pack(new_key(gallery_id, "pack"), run[0].first_sample, run[-1].last_sample)
    kept = samples.between(connection, gallery_id, new.first_sample, new.last_sample)
    connection.execute(delete(packs).where(packs.c.gallery_id == gallery_id, packs.c.name.in_([p.name for p in run])))
    if not kept:
        return
    names = {sample.pack for sample in kept}
    with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:
        old = dict(zip(names, pool.map(partial(_what_is_left, store.blobs), names), strict=True))
    data, places, start = bytearray(), [], 0
    for sample in kept:
        record, analysis_size = old[sample.pack][sample.start : sample.start + size(sample)], sample.analysis_size
        if len(record) < size(sample):
            if len(run) > 1:  # The next pack's bytes would be taken for the rest of it.
                raise BlobMissing.of(sample.pack)
        elif sample.id in fresh:
            analysis = analyses.packed(fresh[sample.id])
            record, analysis_size = record[: values_size(sample)] + analysis, len(analysis)
        places.append({"sample": sample.id, "start": start, "analysis_size": analysis_size})
        data += record
        start += values_size(sample) + analysis_size
    store.put(connection, new.name, lambda file: file.write(data))
    add(connection, gallery_id, new)
    which = (tables.samples.c.gallery_id == gallery_id) & (tables.samples.c.id == bindparam("sample"))
    connection.execute(update(tables.samples).where(which).values(pack=new.name), places)


def _what_is_left(blobs: Blobs, pack: str) -> bytes:
    """A damaged pack must neither hold up an erasure nor lose more than it has lost."""
    with suppress(BlobMissing):
        return blobs.read(pack)
    return b""


def rewrite_all(
    store: Store, gallery_id: int, next_run: Callable[[Connection, int], Sequence[Pack]], urgent: bool = False
) -> None:
    """Rewrite until `next_run` finds no packs. Each run is a transaction, so that other writers get their turns."""
    while True:
        with store.changing(gallery_id, urgent=urgent) as (connection, _):
            if not (run := next_run(connection, gallery_id)):
                return
            rewrite(store, connection, gallery_id, run)
