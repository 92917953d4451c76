"""Keeping the objects in the bucket few."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby

from sqlalchemy import Connection, delete, func, select

from app.errors import GalleryNotFound
from app.storage import packs, samples, tables
from app.storage.blobs import BlobMissing
from app.storage.packs import Pack
from app.storage.store import Store, new_key

# Each enrolment makes a pack. A new replica reads those since the last training, and a training reads them all.
SMALL_PACK_SAMPLES, MERGED_SAMPLES = 32, 256
CROWD = 64  # Small packs in one gallery.
FETCHES_AT_ONCE = 16
_SMALL = tables.packs.c.last_sample - tables.packs.c.first_sample < SMALL_PACK_SAMPLES


def merge_small_packs(store: Store) -> None:
    owner = tables.packs.c.gallery_id
    with store.database.read() as connection:
        crowded = connection.scalars(select(owner).where(_SMALL).group_by(owner).having(func.count() >= CROWD))
        runs = {gallery_id: _runs(connection, gallery_id) for gallery_id in crowded.all()}
    for gallery_id, found in runs.items():
        for run in found:
            with suppress(GalleryNotFound, BlobMissing):
                _merge(store, gallery_id, run)
        if found:
            store.sweep(gallery_id)


def _runs(connection: Connection, gallery_id: int) -> list[list[Pack]]:
    """Small packs that follow one another, since a pack holds a range of samples."""
    query = select(tables.packs.c.name, tables.packs.c.first_sample, tables.packs.c.last_sample, _SMALL)
    query = query.where(tables.packs.c.gallery_id == gallery_id).order_by(tables.packs.c.first_sample)
    runs: list[list[Pack]] = [[]]
    for name, first, last, small in connection.execute(query):
        if not small or (runs[-1] and last - runs[-1][0].first_sample >= MERGED_SAMPLES):
            runs.append([])
        if small:
            runs[-1].append(Pack(name, first, last))
    return [run for run in runs if len(run) > 1]


def _merge(store: Store, gallery_id: int, run: list[Pack]) -> None:
    """All under the gallery's lock, and never beside an erasure, so that no deleted sample is copied."""
    merged = Pack(new_key(gallery_id, "pack"), run[0].first_sample, run[-1].last_sample)
    names = {pack.name for pack in run}
    with store.changing(gallery_id) as (connection, gallery):
        held = samples.between(connection, gallery_id, merged.first_sample, merged.last_sample)
        if gallery.erasure_pending or names != {sample.pack for sample in held}:
            return
        groups = [list(group) for _, group in groupby(held, lambda sample: sample.pack)]
        with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:
            parts = list(pool.map(lambda group: list(packs.read(store, gallery_id, group)), groups))
        store.put(connection, merged.name, lambda file: file.writelines(v.tobytes() for part in parts for _, v in part))
        connection.execute(
            delete(tables.packs).where(tables.packs.c.gallery_id == gallery_id, tables.packs.c.name.in_(names))
        )
        packs.add(connection, gallery_id, merged)
        packs.relocate(connection, gallery_id, held, merged.name)
