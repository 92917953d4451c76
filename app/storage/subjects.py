"""Subjects' rows. A function that changes one takes the gallery as it is after `galleries.change`."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, insert, select, update

from app.storage.database import in_lists
from app.storage.records import Gallery, Subject
from app.storage.tables import subjects
from nearspan.errors import SubjectNotFound


def _of(gallery_id: int) -> Select[int, str, int]:
    return select(subjects.c.id, subjects.c.name, subjects.c.samples).where(subjects.c.gallery_id == gallery_id)


def _fold(name: str) -> str:
    """The form in which names are searched: without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(c))


def missing() -> SubjectNotFound:
    return SubjectNotFound("This gallery has no subject of that name. Names are case-sensitive; list them to check.")


def by_names(connection: Connection, gallery_id: int, names: Sequence[str]) -> dict[str, Subject]:
    queries = (_of(gallery_id).where(subjects.c.name.in_(part)) for part in in_lists(names))
    return {row.name: Subject(*row) for query in queries for row in connection.execute(query)}


def by_name(connection: Connection, gallery_id: int, name: str) -> Subject:
    found = by_names(connection, gallery_id, [name])
    if not found:
        raise missing()
    return found[name]


def by_ids(connection: Connection, gallery_id: int, ids: Sequence[int]) -> dict[int, Subject]:
    queries = (_of(gallery_id).where(subjects.c.id.in_(part)) for part in in_lists(ids))
    return {row.id: Subject(*row) for query in queries for row in connection.execute(query) if row.name}


def page(connection: Connection, gallery_id: int, search: str, after: str, limit: int) -> list[Subject]:
    query = _of(gallery_id).where(subjects.c.name > after).order_by(subjects.c.name).limit(limit)
    if search:
        query = query.where(subjects.c.folded.contains(_fold(search), autoescape=True))
    return [Subject(*row) for row in connection.execute(query)]


def names(connection: Connection, gallery_id: int, since: int = -1) -> dict[int, str | None]:
    """The name of each subject that has changed after a revision, or None for one that has been deleted."""
    query = select(subjects.c.id, subjects.c.name).where(subjects.c.gallery_id == gallery_id)
    return dict(connection.execute(query.where(subjects.c.revision > since)).all())


def sample_counts(connection: Connection, gallery_id: int) -> Sequence[int]:
    query = select(subjects.c.samples).where(subjects.c.gallery_id == gallery_id, subjects.c.samples > 0)
    return connection.scalars(query).all()


def add(connection: Connection, gallery: Gallery, new: Sequence[Subject]) -> None:
    if new:
        shared = {"gallery_id": gallery.id, "revision": gallery.revision}
        connection.execute(insert(subjects), [{**s._asdict(), "folded": _fold(s.name), **shared} for s in new])


def set_counts(connection: Connection, gallery: Gallery, counts: Mapping[int, int]) -> None:
    if counts:
        which = (subjects.c.gallery_id == gallery.id) & (subjects.c.id == bindparam("subject"))
        rows = [{"subject": subject, "samples": count} for subject, count in counts.items()]
        connection.execute(update(subjects).where(which).values(revision=gallery.revision), rows)


def rename(connection: Connection, gallery: Gallery, subject_id: int, name: str) -> None:
    _set(connection, gallery, subject_id, name=name, folded=_fold(name))


def remove(connection: Connection, gallery: Gallery, subject_id: int) -> None:
    _set(connection, gallery, subject_id, name=None, folded=None, samples=0)


def _set(connection: Connection, gallery: Gallery, subject_id: int, **values: Any) -> None:
    which = (subjects.c.gallery_id == gallery.id) & (subjects.c.id == subject_id)
    connection.execute(update(subjects).where(which).values(revision=gallery.revision, **values))
