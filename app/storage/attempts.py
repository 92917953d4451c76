"""Refused attempts' rows. They hold subjects by number, and no picture."""

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from app.storage.records import AttemptRow, next_number
from app.storage.tables import attempts

c = attempts.c
SUBJECT_COLUMNS = c.subject_id, c.claimed_id
ALIKE = "source", "cause", "subject_id", "claimed_id"


def add(connection: Connection, gallery_id: int, new: AttemptRow, gap: float) -> None:
    """Lengthen a like attempt that is less than `gap` seconds away, or else add this one. The gallery is locked."""
    own = c.gallery_id == gallery_id
    near = own, c.last_seen > new.first_seen - gap, c.first_seen < new.last_seen + gap
    alike = select(c.id, c.first_seen, c.last_seen).where(*near, *(c[name] == getattr(new, name) for name in ALIKE))
    if known := connection.execute(alike.limit(1)).first():
        times = {"first_seen": min(known.first_seen, new.first_seen), "last_seen": max(known.last_seen, new.last_seen)}
        connection.execute(update(attempts).where(own, c.id == known.id).values(times))
    else:
        number = next_number(connection.scalar(select(func.max(c.id)).where(own)) or 0)
        connection.execute(insert(attempts).values(gallery_id=gallery_id, **new._replace(id=number)._asdict()))


def page(
    connection: Connection,
    gallery_id: int,
    period: tuple[float, float | None],
    wanted: tuple[int | None, str | None],
    before: int | None,
    limit: int,
) -> list[AttemptRow]:
    """Those that reach into a period, the last recorded first. `wanted` is a subject and a source."""
    (since, until), (subject_id, source) = period, wanted
    query = select(*(c[name] for name in AttemptRow._fields)).where(c.gallery_id == gallery_id, c.last_seen >= since)
    if until is not None:
        query = query.where(c.first_seen < until)
    if subject_id is not None:
        query = query.where(_names(subject_id))
    if source is not None:
        query = query.where(c.source == source)
    if before is not None:
        query = query.where(c.id < before)
    return list(map(AttemptRow._make, connection.execute(query.order_by(c.id.desc()).limit(limit))))


def hand_over(connection: Connection, gallery_id: int, old: int, new: int) -> None:
    for column in SUBJECT_COLUMNS:
        connection.execute(update(attempts).where(c.gallery_id == gallery_id, column == old).values({column: new}))


def erase(connection: Connection, gallery_id: int, subject_id: int) -> None:
    connection.execute(delete(attempts).where(c.gallery_id == gallery_id, _names(subject_id)))


def expired(connection: Connection, gallery_id: int, cutoff: float, limit: int) -> list[int]:
    query = select(c.id).where(c.gallery_id == gallery_id, c.last_seen < cutoff)
    return list(connection.scalars(query.limit(limit)))


def remove_some(connection: Connection, gallery_id: int, cutoff: float, limit: int) -> None:
    """Of those that have expired."""
    ids = expired(connection, gallery_id, cutoff, limit)
    connection.execute(delete(attempts).where(c.gallery_id == gallery_id, c.id.in_(ids)))


def _names(subject_id: int) -> ColumnElement[bool]:
    return (c.subject_id == subject_id) | (c.claimed_id == subject_id)
