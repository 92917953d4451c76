"""Sightings' rows. They hold subjects by number, and get their names when they are read."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, select, tuple_, update

from app.storage.database import execute_for, insert_rows
from app.storage.records import DAY_SECONDS, SightingRow
from app.storage.tables import sightings

# A longer stay becomes several sightings. The bound lets an index of first times find all that reach into a period.
LONGEST_SECONDS = DAY_SECONDS
c = sightings.c
STANDS = c.correction.is_distinct_from("removed")
Mark = tuple[int, float, float, str | None, str | None]  # A subject, first and last times, direction and correction.


class Presence(NamedTuple):
    """Somebody's sightings, summed up."""

    first_seen: float
    last_seen: float
    sightings: int


@dataclass(frozen=True)
class Filter:
    since: float
    until: float | None = None  # The first moment that is left out.
    subject_id: int | None = None
    visitor_id: int | None = None
    source: str | None = None


def _of(gallery_id: int) -> Select[*tuple[Any, ...]]:
    return select(*(c[name] for name in SightingRow._fields)).where(c.gallery_id == gallery_id)


def _fetch(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[SightingRow]:
    return list(map(SightingRow._make, connection.execute(query)))


def _follow_indexes(connection: Connection) -> None:
    """For the first few in an index's order. PostgreSQL takes a gallery for small, and would sort all of it."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL enable_sort = off")


def _during(since: float, until: float | None) -> ColumnElement[bool]:
    reaching = (c.first_seen >= since - LONGEST_SECONDS) & (c.last_seen >= since)
    return reaching if until is None else reaching & (c.first_seen < until)


def page(
    connection: Connection, gallery_id: int, wanted: Filter, before: tuple[float, int] | None, limit: int
) -> list[SightingRow]:
    """Newest first, by their first times."""
    _follow_indexes(connection)
    # With two upper bounds, SQLite may start from the wrong one.
    query = _of(gallery_id).where(STANDS, _during(wanted.since, None if before else wanted.until))
    if before:
        query = query.where(tuple_(c.first_seen, c.id) < before)
    if wanted.subject_id is not None:
        query = query.where(c.subject_id == wanted.subject_id)
    if wanted.visitor_id is not None:
        query = query.where(c.visitor_id == wanted.visitor_id)
    if wanted.source is not None:
        # A person has far fewer sightings than a source. An expression keeps the planner off the source's index.
        personal = (wanted.subject_id, wanted.visitor_id) != (None, None)
        query = query.where((c.source + "" if personal else c.source) == wanted.source)
    return _fetch(connection, query.order_by(c.first_seen.desc(), c.id.desc()).limit(limit))


def following(connection: Connection, gallery_id: int, after: int, limit: int) -> list[SightingRow]:
    """In the order in which they were recorded."""
    _follow_indexes(connection)
    return _fetch(connection, _of(gallery_id).where(STANDS, c.id > after).order_by(c.id).limit(limit))


def find(connection: Connection, gallery_id: int, number: int) -> SightingRow | None:
    return next(iter(_fetch(connection, _of(gallery_id).where(STANDS, c.id == number))), None)


def of_people(
    connection: Connection, gallery_id: int, field: str, ids: Collection[int], since: float, until: float | None = None
) -> list[SightingRow]:
    """`field` is `subject_id` or `visitor_id`. Like `starting_at`, it gives removed ones too."""
    # The order keeps the planner on the index of people. By that of times it would read everybody's day.
    query = _of(gallery_id).where(_during(since, until)).order_by(c[field], c.first_seen)
    return list(map(SightingRow._make, execute_for(connection, query, c[field], ids)))


def starting_at(connection: Connection, gallery_id: int, times: Collection[float]) -> list[SightingRow]:
    return list(map(SightingRow._make, execute_for(connection, _of(gallery_id), c.first_seen, times)))


def next_time(connection: Connection, gallery_id: int, since: float, subject_id: int | None) -> float | None:
    """The first moment from `since` on that a sighting of this subject covers, or with None, of any subject."""
    _follow_indexes(connection)
    query = select(c.first_seen).where(c.gallery_id == gallery_id, _during(since, None), _is_of(subject_id))
    first = connection.scalar(query.order_by(c.first_seen).limit(1))
    return None if first is None else max(first, since)


def _is_of(subject_id: int | None) -> ColumnElement[bool]:
    # An expression keeps the planner on the index of times.
    return (c.subject_id + 0).is_not(None) if subject_id is None else c.subject_id == subject_id


def marks(connection: Connection, gallery_id: int, wanted: Filter) -> list[Mark]:
    """What attendance needs of subjects' sightings, removed ones too, in the order of their first times."""
    _follow_indexes(connection)
    query = select(c.subject_id, c.first_seen, c.last_seen, c.direction, c.correction).order_by(c.first_seen, c.id)
    query = query.where(c.gallery_id == gallery_id, _during(wanted.since, wanted.until), _is_of(wanted.subject_id))
    with connection.execute(query) as result:
        return list(result.cursor.fetchall())  # The driver's own tuples, since there may be very many.


def are_plain(connection: Connection, gallery_id: int, wanted: Filter) -> bool:
    """Whether no sighting that begins in the period, or a day before it, has a direction or has been corrected."""
    _follow_indexes(connection)
    query = select(c.first_seen).where(c.gallery_id == gallery_id, c.direction.is_not(None) | c.correction.is_not(None))
    query = query.where(c.first_seen.between(wanted.since - LONGEST_SECONDS, wanted.until))
    return connection.scalar(query.order_by(c.first_seen).limit(1)) is None


def subjects_present(
    connection: Connection, gallery_id: int, wanted: Filter
) -> Sequence[tuple[int, float, float, int]]:
    """Each one's id, first and last times, and number of sightings."""
    _follow_indexes(connection)
    query = select((c.subject_id + 0).label("who"), c.first_seen, c.last_seen)
    query = query.where(c.gallery_id == gallery_id, _during(wanted.since, wanted.until), _is_of(wanted.subject_id))
    # The order keeps PostgreSQL on the index of times. By any other, it would read the whole gallery for each day.
    seen = query.order_by(c.first_seen).subquery().c
    summed = select(seen.who, func.min(seen.first_seen), func.max(seen.last_seen), func.count()).group_by(seen.who)
    return connection.execute(summed).tuples().all()


def visitors_present(connection: Connection, gallery_id: int, ids: Sequence[int], since: float) -> dict[int, Presence]:
    query = select(c.visitor_id, func.min(c.first_seen), func.max(c.last_seen), func.count()).group_by(c.visitor_id)
    query = query.where(c.gallery_id == gallery_id, c.visitor_id.in_(ids), c.last_seen >= since, STANDS)
    return {who: Presence(*rest) for who, *rest in connection.execute(query)}


def count_ending(connection: Connection, gallery_id: int, since: float, until: float) -> int:
    query = select(func.count()).where(c.gallery_id == gallery_id, _during(since, None), c.last_seen < until, STANDS)
    return connection.scalar(query) or 0


def add(connection: Connection, gallery_id: int, new: Sequence[SightingRow]) -> None:
    insert_rows(connection, sightings, ("gallery_id", *SightingRow._fields), [(gallery_id, *row) for row in new])


_EXTEND = update(sightings).where(c.gallery_id == bindparam("gallery"), c.id == bindparam("sighting"))


def extend(connection: Connection, gallery_id: int, changed: Sequence[SightingRow]) -> None:
    rows = [
        {"gallery": gallery_id, "sighting": own, "first_seen": first, "last_seen": last, "score": score}
        for own, _, _, _, first, last, score, *_ in changed
    ]
    if rows:
        connection.execute(_EXTEND, rows)


def rewrite(connection: Connection, gallery_id: int, row: SightingRow) -> None:
    connection.execute(update(sightings).where(c.gallery_id == gallery_id, c.id == row.id).values(row._asdict()))


def remove(connection: Connection, gallery_id: int, ids: Sequence[int]) -> None:
    execute_for(connection, delete(sightings).where(c.gallery_id == gallery_id), c.id, ids)


def hand_over(
    connection: Connection,
    gallery_id: int,
    field: str,
    old: int,
    subject: int | None = None,
    visitor: int | None = None,
) -> None:
    """Make one subject's or visitor's sightings another's, or nobody's."""
    theirs = update(sightings).where(c.gallery_id == gallery_id, c[field] == old)
    connection.execute(theirs.values(subject_id=subject, visitor_id=visitor))


def of_subject(connection: Connection, gallery_id: int, subject: int, limit: int) -> list[int]:
    return list(
        connection.scalars(select(c.id).where(c.gallery_id == gallery_id, c.subject_id == subject).limit(limit))
    )


def erase(connection: Connection, gallery_id: int, field: str, person: int) -> None:
    connection.execute(delete(sightings).where(c.gallery_id == gallery_id, c[field] == person))


def expired(connection: Connection, gallery_id: int, cutoff: float, limit: int) -> list[int]:
    """Some of those that ended before the cutoff."""
    _follow_indexes(connection)
    query = select(c.id).where(c.gallery_id == gallery_id).limit(limit)
    if ended := list(
        connection.scalars(query.where(c.first_seen < cutoff, c.last_seen < cutoff).order_by(c.first_seen))
    ):
        return ended
    # An id is the microsecond of its recording, so that a caller's date in the future cannot keep a sighting.
    recorded = int((min(cutoff, time.time()) - LONGEST_SECONDS) * 1e6)
    return list(connection.scalars(query.where(c.id < recorded).order_by(c.id)))
