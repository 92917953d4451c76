"""Visitors' pictures: their rows and their files. A visitor is the pictures that share a `visitor_id`."""

import io
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from app.storage import analyses
from app.storage.blobs import BlobMissing, Blobs
from app.storage.database import execute_for
from app.storage.records import PictureRow
from app.storage.tables import visitor_pictures
from nearspan.samples.regions import Region

c = visitor_pictures.c


def pack_face(region: Region) -> bytes:
    """A picture's file: its pixels and their analysis, as two arrays in npy format."""
    file = io.BytesIO()
    for values in (region.values, np.frombuffer(analyses.packed(region.analysis), np.uint8)):
        np.save(file, values, allow_pickle=False)
    return file.getvalue()


def unpack_face(data: bytes) -> Region:
    file = io.BytesIO(data)
    pixels, analysis = (np.load(file, allow_pickle=False) for _ in range(2))
    return Region(pixels, analysis=analyses.unpacked(analysis.tobytes()), has_margin=True)


def read_face(blobs: Blobs, file: str) -> Region:
    try:
        return unpack_face(blobs.read(file))
    except (ValueError, EOFError):
        raise BlobMissing.of(file) from None


def pictures(connection: Connection, gallery_id: int, visitor_ids: Sequence[int] | None = None) -> list[PictureRow]:
    """In the order in which they were kept."""
    query = select(*(c[name] for name in PictureRow._fields)).where(c.gallery_id == gallery_id).order_by(c.id)
    if visitor_ids is not None:
        query = query.where(c.visitor_id.in_(visitor_ids))
    return list(map(PictureRow._make, connection.execute(query)))


def page(connection: Connection, gallery_id: int, since: float, before: int | None, limit: int) -> list[int]:
    """The visitors with a picture taken since then, newest first."""
    query = select(c.visitor_id).where(c.gallery_id == gallery_id, c.taken >= since).distinct()
    if before is not None:
        query = query.where(c.visitor_id < before)
    return list(connection.scalars(query.order_by(c.visitor_id.desc()).limit(limit)))


def any_before(connection: Connection, gallery_id: int, cutoff: float) -> bool:
    return connection.scalar(select(c.id).where(c.gallery_id == gallery_id, c.taken < cutoff).limit(1)) is not None


def add(connection: Connection, gallery_id: int, picture: PictureRow) -> None:
    connection.execute(insert(visitor_pictures), {"gallery_id": gallery_id, **picture._asdict()})


def hand_over(connection: Connection, gallery_id: int, old: int, new: int) -> None:
    theirs = update(visitor_pictures).where(c.gallery_id == gallery_id, c.visitor_id == old)
    connection.execute(theirs.values(visitor_id=new))


def remove(connection: Connection, gallery_id: int, gone: Sequence[PictureRow]) -> None:
    """Their files are left for the sweep."""
    execute_for(connection, delete(visitor_pictures).where(c.gallery_id == gallery_id), c.id, [one.id for one in gone])
