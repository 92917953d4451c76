"""What naming a visitor changed, kept so that it can be undone. The rows hold only numbers and times."""

from sqlalchemy import Connection, delete, insert, select, update

from app.storage.database import execute_for
from app.storage.records import Confirmation
from app.storage.tables import confirmations, sightings

c = confirmations.c


def add(connection: Connection, gallery_id: int, new: Confirmation) -> None:
    connection.execute(insert(confirmations), {"gallery_id": gallery_id, **new._asdict()})


def take(connection: Connection, gallery_id: int, visitor_id: int) -> Confirmation | None:
    """Read it, and remove it."""
    which = c.gallery_id == gallery_id, c.visitor_id == visitor_id
    row = connection.execute(select(*(c[name] for name in Confirmation._fields)).where(*which)).first()
    connection.execute(delete(confirmations).where(*which))
    return Confirmation._make(row) if row else None


def erase(connection: Connection, gallery_id: int, subject_id: int) -> None:
    connection.execute(delete(confirmations).where(c.gallery_id == gallery_id, c.subject_id == subject_id))


def expire(connection: Connection, gallery_id: int, cutoff: float) -> None:
    connection.execute(delete(confirmations).where(c.gallery_id == gallery_id, c.time < cutoff))


def sightings_of(connection: Connection, gallery_id: int, visitor_id: int) -> list[int]:
    query = select(sightings.c.id).where(sightings.c.gallery_id == gallery_id, sightings.c.visitor_id == visitor_id)
    return list(connection.scalars(query))


def hand_back(connection: Connection, gallery_id: int, done: Confirmation, visitor_id: int | None) -> None:
    """The sightings that are still the subject's become that visitor's, or nobody's."""
    theirs = update(sightings).where(sightings.c.gallery_id == gallery_id, sightings.c.subject_id == done.subject_id)
    execute_for(connection, theirs.values(subject_id=None, visitor_id=visitor_id), sightings.c.id, done.sightings)
