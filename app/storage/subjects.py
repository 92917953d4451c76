"""Subjects' rows. A function that changes one takes the gallery as it is after `galleries.change`."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Connection, Select, Text, bindparam, select, tuple_, type_coerce, update

from app.storage import attempts, confirmations, sightings
from app.storage.database import execute_for, insert_rows
from app.storage.records import GalleryRow, Metadata, Subject, day_of
from app.storage.tables import subjects
from nearspan.core.domain import LONGEST_SUBJECT_NAME
from nearspan.core.names import fold, searchable, skeleton
from nearspan.errors import SubjectNotFound


class NameKeys(NamedTuple):
    """The columns that follow from a subject's name and metadata."""

    folded: str
    sort_key: str
    skeleton: str


def name_keys(name: str, *details: Metadata | str | None) -> NameKeys:
    searched = "\n".join(map(searchable, _values([name, *details]))) if any(details) else searchable(name)
    # Folding can lengthen a name, and PostgreSQL bounds an index's entries. Its text cannot hold NUL.
    return NameKeys(searched.replace("\0", ""), fold(name)[:LONGEST_SUBJECT_NAME], _skeleton(name))


def _skeleton(name: str) -> str:
    return skeleton(name)[:LONGEST_SUBJECT_NAME]


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _of(gallery_id: int) -> Select[*tuple[Any, ...]]:
    return select(*(subjects.c[name] for name in Subject._fields)).where(subjects.c.gallery_id == gallery_id)


def missing() -> SubjectNotFound:
    return SubjectNotFound("This gallery has no subject of that name. Names are case-sensitive; list them to check.")


def _having(connection: Connection, gallery_id: int, column: Column[str], values: Collection[str]) -> list[Subject]:
    # Asking for ids alone lets the column's index answer. For whole rows SQLite would scan the gallery.
    found = execute_for(connection, select(subjects.c.id).where(subjects.c.gallery_id == gallery_id), column, values)
    return list(by_ids(connection, gallery_id, [row.id for row in found]).values())


def by_names(connection: Connection, gallery_id: int, names: Sequence[str]) -> dict[str, Subject]:
    return {subject.name: subject for subject in _having(connection, gallery_id, subjects.c.name, names)}


def by_name(connection: Connection, gallery_id: int, name: str) -> Subject:
    found = by_names(connection, gallery_id, [name])
    if not found:
        raise missing()
    return found[name]


def by_ids(connection: Connection, gallery_id: int, ids: Sequence[int]) -> dict[int, Subject]:
    return {row.id: Subject(*row) for row in execute_for(connection, _of(gallery_id), subjects.c.id, ids) if row.name}


def everyone(connection: Connection, gallery_id: int) -> list[Subject]:
    query = _of(gallery_id).where(subjects.c.name.is_not(None)).order_by(subjects.c.id)
    return list(map(Subject._make, connection.execute(query)))


def alike(connection: Connection, gallery_id: int, names: Collection[str]) -> dict[str, list[str]]:
    """For those of these names that have any, the gallery's names that are the same or nearly so."""
    wanted = {name: _skeleton(name) for name in names}
    found = defaultdict(list)
    for subject in _having(connection, gallery_id, subjects.c.skeleton, set(wanted.values())):
        found[_skeleton(subject.name)].append(subject.name)
    return {name: sorted(found[key]) for name, key in wanted.items() if key in found}


def called(connection: Connection, gallery_id: int, names: Collection[str]) -> dict[str, list[str]]:
    """For those of these names that have any, the subjects whose display name is the same or nearly so."""
    query = select(*subjects.c["name", "display_name"]).where(subjects.c.gallery_id == gallery_id)
    if len(names) == 1:  # A lookup. The database passes over whoever lacks its letters, in their order.
        letters = filter(str.isalnum, _skeleton(*names))
        query = query.where(subjects.c.folded.like(f"%{'%'.join(letters)}%"))
    found = defaultdict(list)
    for name, shown in connection.execute(query.where(subjects.c.display_name.is_not(None))) if names else ():
        found[skeleton(shown)].append(name)
    return {name: sorted(found[skeleton(name)]) for name in names if found and skeleton(name) in found}


def page(connection: Connection, gallery_id: int, search: str, after: str, limit: int, like: str = "") -> list[Subject]:
    """In alphabetical order. Each word of `search` is looked for in the names and the metadata's values."""
    order = subjects.c.sort_key, subjects.c.name
    query = _of(gallery_id).where(tuple_(*order) > (name_keys(after).sort_key, after)).order_by(*order).limit(limit)
    for word in fold(search).split():
        query = query.where(subjects.c.folded.contains(word, autoescape=True))
    if like:
        near = [name for find in (alike, called) for name in find(connection, gallery_id, [like]).get(like, [])]
        query = query.where(subjects.c.name.in_(near))
    return [Subject(*row) for row in connection.execute(query)]


def names(connection: Connection, gallery_id: int, since: int = -1) -> dict[int, str | None]:
    """The name of each subject that has changed after a revision, or None for one that has been deleted."""
    query = select(subjects.c.id, subjects.c.name).where(subjects.c.gallery_id == gallery_id)
    return dict(connection.execute(query.where(subjects.c.revision > since)).all())


def metadata_texts(connection: Connection, gallery_id: int, since: int = -1) -> dict[int, str]:
    """The metadata, as JSON, of each subject that has any and has changed after a revision."""
    query = select(subjects.c.id, type_coerce(subjects.c.metadata, Text)).where(subjects.c.gallery_id == gallery_id)
    return dict(connection.execute(query.where(subjects.c.revision > since, subjects.c.metadata.is_not(None))).all())


def display_names(connection: Connection, gallery_id: int, since: int = -1) -> dict[int, str]:
    """That of each subject that has one and has changed after a revision."""
    query = select(subjects.c.id, subjects.c.display_name).where(subjects.c.gallery_id == gallery_id)
    query = query.where(subjects.c.revision > since, subjects.c.display_name.is_not(None))
    return dict(connection.execute(query).all())


def lapsed(connection: Connection, gallery_id: int) -> set[int]:
    """Those who are not to be recognised, since their date has passed."""
    query = select(subjects.c.id).where(subjects.c.gallery_id == gallery_id, subjects.c.lapsed.is_not(None))
    return set(connection.scalars(query))


def due(connection: Connection, now: float) -> list[tuple[int, int]]:
    """The gallery and the id of each subject who has lapsed, or whose date has passed and who has not been retired."""
    who = select(subjects.c.gallery_id, subjects.c.id)
    passed = who.where(subjects.c.expires < day_of(now), subjects.c.retired.is_(None))
    return sorted(map(tuple, connection.execute(passed.union(who.where(subjects.c.lapsed.is_not(None))))))


def sample_counts(connection: Connection, gallery_id: int) -> Sequence[int]:
    query = select(subjects.c.samples).where(subjects.c.gallery_id == gallery_id, subjects.c.samples > 0)
    return connection.scalars(query).all()


def add(connection: Connection, gallery: GalleryRow, new: Sequence[Subject]) -> None:
    shared = gallery.id, gallery.revision
    rows = [
        (*shared, *one._replace(metadata=_as_text(one.metadata)), *name_keys(one.name, one.display_name, one.metadata))
        for one in new
    ]
    insert_rows(connection, subjects, ("gallery_id", "revision", *Subject._fields, *NameKeys._fields), rows)


def _as_text(metadata: Metadata | None) -> Any:
    return orjson.dumps(metadata).decode() if metadata else None


def set_counts(connection: Connection, gallery: GalleryRow, counts: Mapping[int, int]) -> None:
    """Whoever gets samples again is no longer retired."""
    _set(connection, gallery, [{"subject": own, "samples": count, "retired": None} for own, count in counts.items()])


def describe(connection: Connection, gallery: GalleryRow, changed: Sequence[Subject]) -> None:
    """Store all of these subjects but their counts, and whether each has lapsed by now."""
    now = time.time()
    rows = [
        {
            "subject": one.id,
            "name": one.name,
            "metadata": one.metadata or None,
            "display_name": one.display_name,
            "expires": one.expires,
            "retired": one.retired,
            "lapsed": now if one.retired is None and one.is_expired_at(now) else None,
            **name_keys(one.name, one.display_name, one.metadata)._asdict(),
        }
        for one in changed
    ]
    _set(connection, gallery, rows)


def remove(connection: Connection, gallery: GalleryRow, subject_id: int) -> None:
    """Their sightings and refused attempts go with them."""
    sightings.erase(connection, gallery.id, "subject_id", subject_id)
    attempts.erase(connection, gallery.id, subject_id)
    confirmations.erase(connection, gallery.id, subject_id)
    blank = dict.fromkeys(("name", "metadata", "display_name", "expires", "lapsed", "retired", *NameKeys._fields))
    _set(connection, gallery, [{"subject": subject_id, "samples": 0, **blank}])


def _set(connection: Connection, gallery: GalleryRow, rows: list[dict[str, Any]]) -> None:
    if rows:
        which = (subjects.c.gallery_id == gallery.id) & (subjects.c.id == bindparam("subject"))
        connection.execute(update(subjects).where(which).values(revision=gallery.revision), rows)
