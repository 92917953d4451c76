"""Samples' rows. Their values are in packs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy import Column, Connection, Select, delete, func, select, update

from app.errors import SampleNotFound
from app.storage.database import execute_for, in_lists, insert_rows
from app.storage.records import Sample
from app.storage.tables import samples

# The gallery's id, a `Sample`'s fields, and the digest of its content. sqlite3 binds a bytearray far sooner than bytes.
NewRow = tuple[int, int, int, str | None, bytearray, str, int, int, int, int, float, int, bytearray]
BULK_ROWS = 10_000  # More than one request can enrol, so only a job's process ever holds the larger cache.
BULK_CACHE_KIB = 64 * 1024


def _of(gallery_id: int) -> Select[*tuple[Any, ...]]:
    return select(*(samples.c[name] for name in Sample._fields)).where(samples.c.gallery_id == gallery_id)


def by_id(connection: Connection, gallery_id: int, sample_id: int) -> Sample:
    found = by_ids(connection, gallery_id, [sample_id])
    if not found:
        raise SampleNotFound("This gallery has no sample with that id. It may have been deleted.")
    return found[0]


def by_ids(connection: Connection, gallery_id: int, ids: Sequence[int]) -> list[Sample]:
    return sorted(map(Sample._make, execute_for(connection, _of(gallery_id), samples.c.id, ids)))


def of_subjects(connection: Connection, gallery_id: int, subject_ids: Sequence[int]) -> list[Sample]:
    return by_ids(connection, gallery_id, _ids_with(connection, gallery_id, samples.c.subject_id, subject_ids))


def owners(connection: Connection, gallery_id: int, digests: Sequence[bytes]) -> dict[bytes, set[int]]:
    """The subjects who have a sample with each of these contents, where any has."""
    found: dict[bytes, set[int]] = {}
    for digest, subject, _ in _contents(connection, gallery_id, samples.c.content_digest, sorted(digests)):
        found.setdefault(digest, set()).add(subject)
    return found


def _contents(connection: Connection, gallery_id: int, column: Column[Any], values: Sequence[Any]) -> list[Any]:
    """The digest, subject and id of each sample whose `column` has one of the values."""
    query = select(*samples.c["content_digest", "subject_id", "id"]).where(samples.c.gallery_id == gallery_id)
    return execute_for(connection, query, samples.c.id, _ids_with(connection, gallery_id, column, values))


def _ids_with(connection: Connection, gallery_id: int, column: Column[Any], values: Sequence[Any]) -> list[int]:
    """Asking for ids alone lets the column's index answer. For whole rows SQLite would scan the gallery.

    An import asks this of every sample, and SQLAlchemy takes longer to name each parameter than the look-up does.
    """
    mark, found = "?" if connection.dialect.name == "sqlite" else "%s", list[int]()
    query = f"SELECT id FROM samples WHERE gallery_id = {mark} AND {column.name} IN"
    for part in in_lists(values):
        found += connection.exec_driver_sql(f"{query} ({', '.join([mark] * len(part))})", (gallery_id, *part)).scalars()
    return found


def between(connection: Connection, gallery_id: int, first: int, last: int, limit: int | None = None) -> list[Sample]:
    query = _of(gallery_id).where(samples.c.id.between(first, last)).order_by(samples.c.id).limit(limit)
    return list(map(Sample._make, connection.execute(query)))


def in_order(connection: Connection, gallery_id: int, skip: int, limit: int) -> list[Sample]:
    return list(map(Sample._make, connection.execute(_of(gallery_id).order_by(samples.c.id).offset(skip).limit(limit))))


def count_up_to(connection: Connection, gallery_id: int, last: int) -> int:
    query = select(func.count()).where(samples.c.gallery_id == gallery_id, samples.c.id <= last)
    return connection.execute(query).scalar_one()


def uploads(connection: Connection, gallery_id: int, subject_ids: Sequence[int]) -> dict[tuple[int, bytes], int]:
    """The id of each sample of these subjects, by its subject and the digest of its upload."""
    query = select(*samples.c["subject_id", "upload_digest", "id"]).where(samples.c.gallery_id == gallery_id)
    rows = execute_for(connection, query, samples.c.subject_id, subject_ids)
    return {(subject, digest): sample for subject, digest, sample in rows}


def first_of_each(connection: Connection, gallery_id: int, subject_ids: Sequence[int]) -> dict[int, int]:
    which = (samples.c.gallery_id == gallery_id) & samples.c.subject_id.in_(subject_ids)
    query = select(samples.c.subject_id, func.min(samples.c.id)).where(which).group_by(samples.c.subject_id)
    return dict(connection.execute(query).all())


def copies(connection: Connection, gallery_id: int, subject_ids: Sequence[int]) -> list[Sample]:
    """Those of these subjects' samples that repeat an earlier one of them exactly."""
    contents = _contents(connection, gallery_id, samples.c.subject_id, subject_ids)
    rows = sorted((digest, sample) for digest, _, sample in contents)
    return by_ids(connection, gallery_id, [later[1] for earlier, later in pairwise(rows) if earlier[0] == later[0]])


def shapes(connection: Connection, gallery_id: int) -> list[tuple[int, ...]]:
    """The (height, width) of each region."""
    query = select(samples.c.height, samples.c.width).where(samples.c.gallery_id == gallery_id)
    return list(map(tuple, connection.execute(query)))


def add(connection: Connection, new: Sequence[NewRow]) -> None:
    if len(new) > BULK_ROWS and connection.dialect.name == "sqlite":
        # Digests land all over their index. With the usual 2 MB of cache, each row would write a page of its own.
        connection.exec_driver_sql(f"PRAGMA cache_size = -{BULK_CACHE_KIB}")
    insert_rows(connection, samples, ("gallery_id", *Sample._fields, "content_digest"), new)


def give_to(connection: Connection, gallery_id: int, ids: Sequence[int], subject_id: int) -> None:
    handover = update(samples).where(samples.c.gallery_id == gallery_id).values(subject_id=subject_id)
    execute_for(connection, handover, samples.c.id, ids)


def remove(connection: Connection, gallery_id: int, ids: Sequence[int]) -> None:
    execute_for(connection, delete(samples).where(samples.c.gallery_id == gallery_id), samples.c.id, ids)
