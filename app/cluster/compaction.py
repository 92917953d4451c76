"""Keeping the objects in the bucket few."""

from contextlib import suppress

from sqlalchemy import Connection, func, select

from app.errors import GalleryNotFound
from app.storage import packs, tables
from app.storage.blobs import BlobMissing
from app.storage.records import Pack
from app.storage.store import Store

# Each enrolment makes a pack. A new replica reads those since the last training, and a training reads them all.
SMALL_PACK_SAMPLES, MERGED_SAMPLES = 32, 256
CROWD = 64  # Small packs in one gallery.
_SMALL = tables.packs.c.last_sample - tables.packs.c.first_sample < SMALL_PACK_SAMPLES


def merge_small_packs(store: Store) -> None:
    owner = tables.packs.c.gallery_id
    with store.database.read() as connection:
        crowded = connection.scalars(select(owner).where(_SMALL).group_by(owner).having(func.count() >= CROWD)).all()
    for gallery_id in crowded:
        with suppress(GalleryNotFound, BlobMissing):
            packs.rewrite_all(store, gallery_id, _first_run)
        store.sweep(gallery_id)


def _first_run(connection: Connection, gallery_id: int) -> list[Pack]:
    """Small packs that follow one another, since a pack holds a range of samples."""
    run: list[Pack] = []
    held = 0
    for pack in packs.listed(connection, gallery_id):
        most = pack.last_sample - pack.first_sample + 1
        if most <= SMALL_PACK_SAMPLES and held < MERGED_SAMPLES:
            run.append(pack)
            held += most
        elif len(run) > 1:
            break
        else:
            run, held = [], 0
    return run if len(run) > 1 else []
