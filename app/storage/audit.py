"""Which key changed what, and when. Rows hold subjects by number, so an erasure leaves no person's name here."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, insert, or_, select

from app.storage.records import AuditRow, Key, new_id
from app.storage.tables import audit, galleries, subjects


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
    }
    query = select(audit).where(*(column == value for column, value in equal.items() if value is not None))
    if reader.galleries is not None:
        reached = select(galleries.c.id).where(galleries.c.name.in_(reader.galleries))
        # Erasing a gallery takes it off every key, and the key that did so must still be able to follow that erasure.
        own_erasure = (audit.c.action == "delete_gallery") & (audit.c.key_id == reader.id)
        query = query.where(audit.c.gallery_id.in_(reached) | own_erasure)
    if wanted.subject is not None:
        query = query.where(_about(connection, wanted.subject))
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


def _about(connection: Connection, name: str) -> ColumnElement[bool]:
    """Entries about the subjects of this name, and about whoever was merged into them."""
    live = select(galleries.c.id).where(galleries.c.name.is_not(None))
    query = select(subjects.c.gallery_id, subjects.c.id).where(subjects.c.gallery_id.in_(live), subjects.c.name == name)
    bearers: dict[int, int] = dict(connection.execute(query).all())
    numbers = {gallery_id: [number] for gallery_id, number in bearers.items()}
    for (gallery_id, merged), owner in merges(connection, bearers.keys()).items():
        if owner == bearers[gallery_id]:
            numbers[gallery_id].append(merged)
    return or_(false(), *((audit.c.gallery_id == g) & audit.c.subject_id.in_(own) for g, own in numbers.items()))
