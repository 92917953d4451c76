"""Which key changed what, and when. Rows hold galleries and subjects by id, so an erasure leaves no name here."""

import time
from typing import Any

from sqlalchemy import Connection, insert, select

from app.storage.records import AuditEntry, Key, new_id
from app.storage.tables import audit, galleries, subjects


def record(
    connection: Connection,
    key: Key,
    action: str,
    gallery_id: int | None = None,
    subject_id: int | None = None,
    /,
    **details: Any,
) -> None:
    row = {"id": new_id(), "time": time.time(), "key_id": key.id, "key_name": key.name, "action": action}
    connection.execute(insert(audit), {**row, "gallery_id": gallery_id, "subject_id": subject_id, "details": details})


def page(connection: Connection, only: list[str] | None, before: str, limit: int) -> list[AuditEntry]:
    """Newest first."""
    named = audit.outerjoin(galleries, galleries.c.id == audit.c.gallery_id).outerjoin(
        subjects,
        (subjects.c.gallery_id == galleries.c.id)
        & (subjects.c.id == audit.c.subject_id)
        & galleries.c.name.is_not(None),
    )
    who = audit.c.id, audit.c.time, audit.c.key_id, audit.c.key_name, audit.c.action
    query = select(*who, galleries.c.name, subjects.c.name, audit.c.subject_id, audit.c.details).select_from(named)
    if only is not None:
        query = query.where(galleries.c.name.in_(only))
    if before:
        query = query.where(audit.c.id < before)
    return [AuditEntry(*row) for row in connection.execute(query.order_by(audit.c.id.desc()).limit(limit))]
