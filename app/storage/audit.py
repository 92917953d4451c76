"""Which key changed what, and when. Rows hold subjects by number, so an erasure leaves no person's name here."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, insert, or_, select

from app.storage.records import AuditRow, Key, new_id
from app.storage.tables import audit, galleries, subjects
from nearspan.core.names import fold

MOST_SEARCHED = 10_000  # Subjects. Each is a parameter of the query.


@dataclass(frozen=True)
class AuditFilter:
    """Each field that is given narrows the trail."""

    gallery: str | None = None
    subject: str | None = None
    action: str | None = None
    key: str | None = None
    reference: str | None = None
    since: float | None = None
    until: float | None = None
    search: str | None = None
    subject_id: int | None = None


def record(
    connection: Connection,
    key: Key,
    action: str,
    gallery_id: int | None = None,
    subject_id: int | None = None,
    /,
    **details: Any,
) -> str:
    """Return the entry's id, which is the reference that a caller can look up."""
    entry = {"id": new_id(), "time": time.time(), "key_id": key.id, "key_name": key.name, "action": action}
    name = select(galleries.c.name).where(galleries.c.id == gallery_id).scalar_subquery()
    about = {"gallery_id": gallery_id, "subject_id": subject_id, "details": details}
    connection.execute(insert(audit).values(gallery_name=name), entry | about)
    return str(entry["id"])


def page(connection: Connection, reader: Key, wanted: AuditFilter, before: str, limit: int) -> list[AuditRow]:
    """Newest first."""
    equal = {
        audit.c.gallery_name: wanted.gallery,
        audit.c.action: wanted.action,
        audit.c.key_id: wanted.key,
        audit.c.id: wanted.reference,
        audit.c.subject_id: wanted.subject_id,
    }
    query = select(audit).where(*(column == value for column, value in equal.items() if value is not None))
    if reader.galleries is not None:
        reached = select(galleries.c.id).where(galleries.c.name.in_(reader.galleries))
        # Erasing a gallery takes it off every key, and the key that did so must still be able to follow that erasure.
        own_erasure = (audit.c.action == "delete_gallery") & (audit.c.key_id == reader.id)
        query = query.where(audit.c.gallery_id.in_(reached) | own_erasure)
    if wanted.subject is not None:
        query = query.where(_about(connection, subjects.c.name == wanted.subject))
    if words := fold(wanted.search or "").split():
        query = query.where(_about(connection, *(subjects.c.folded.contains(word, autoescape=True) for word in words)))
    if wanted.since is not None:
        query = query.where(audit.c.time >= wanted.since)
    if wanted.until is not None:
        query = query.where(audit.c.time < wanted.until)
    if before:
        query = query.where(audit.c.id < before)
    return [AuditRow(*row) for row in connection.execute(query.order_by(audit.c.id.desc()).limit(limit))]


def merges(connection: Connection, gallery_ids: Collection[int]) -> Mapping[tuple[int, int], int]:
    """For each (gallery, subject) that was merged away, the subject who has their samples now."""
    query = select(audit.c.gallery_id, audit.c.subject_id, audit.c.details).where(
        audit.c.action == "merge_subject", audit.c.gallery_id.in_(gallery_ids)
    )
    owners: dict[tuple[int, int], int] = {}
    # Newest first, so that where an owner was merged in turn, that is known already.
    for gallery_id, owner, details in connection.execute(query.order_by(audit.c.id.desc())):
        owners[gallery_id, details["merged"]] = owners.get((gallery_id, owner), owner)
    return owners


def was_renamed(connection: Connection, gallery_id: int, subject_id: int) -> bool:
    """Or had another subject merged into them."""
    theirs = (audit.c.gallery_id == gallery_id) & (audit.c.subject_id == subject_id)
    query = select(audit.c.id).where(theirs, audit.c.action.in_(("rename_subject", "merge_subject")))
    return connection.scalar(query.limit(1)) is not None


def _about(connection: Connection, *who: ColumnElement[bool]) -> ColumnElement[bool]:
    """Entries about these subjects, and about whoever was merged into them."""
    live = select(galleries.c.id).where(galleries.c.name.is_not(None))
    query = select(subjects.c.gallery_id, subjects.c.id).where(subjects.c.gallery_id.in_(live), *who)
    numbers: dict[int, set[int]] = defaultdict(set)
    for gallery_id, number in connection.execute(query.limit(MOST_SEARCHED)):
        numbers[gallery_id].add(number)
    for (gallery_id, merged), owner in merges(connection, list(numbers)).items():
        if owner in numbers[gallery_id]:
            numbers[gallery_id].add(merged)
    return or_(false(), *((audit.c.gallery_id == g) & audit.c.subject_id.in_(own) for g, own in numbers.items()))
