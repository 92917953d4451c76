"""Reading the audit trail, with subjects' present names and the state of each erasure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.storage import audit, galleries, jobs, subjects
from app.storage.audit import AuditFilter
from app.storage.records import UNFINISHED, AuditRow, Key
from app.storage.store import Store
from nearspan.schemas.keys import AuditEntry

ERASURES = ("delete_sample", "delete_subject", "retire_subject", "delete_gallery")


@dataclass(frozen=True)
class AuditTrail:
    store: Store

    def page(self, key: Key, wanted: AuditFilter, before: str, limit: int) -> list[AuditEntry]:
        with self.store.database.read() as connection:
            rows = audit.page(connection, key, wanted, before, limit)
            mentioned = galleries.by_ids(connection, list({row.gallery_id for row in rows if row.gallery_id}))
            live = {gallery.id for gallery in mentioned.values() if gallery.name}
            owners = audit.merges(connection, {row.gallery_id for row in rows if row.gallery_id and row.subject_id})
            names = _names(connection, [row for row in rows if row.gallery_id in live], owners)
            return [
                AuditEntry(
                    id=row.id,
                    time=row.time,
                    key_id=row.key_id,
                    key_name=row.key_name,
                    action=row.action,
                    gallery=row.gallery_name,
                    gallery_erased=row.gallery_id is not None and row.gallery_id not in live,
                    subject=names.get(row.id),
                    subject_id=row.subject_id,
                    merged_into=owners.get((row.gallery_id or 0, row.subject_id or 0)),
                    erasure_pending=_erasure_pending(connection, row),
                    details=row.details,
                )
                for row in rows
            ]


def _names(connection: Connection, rows: Sequence[AuditRow], owners: Mapping[tuple[int, int], int]) -> dict[str, str]:
    """By an entry's id, the name that its subject has now, unless they were erased."""
    numbers: dict[int, dict[str, int]] = defaultdict(dict)
    for row in rows:
        if row.gallery_id is not None and row.subject_id is not None:
            numbers[row.gallery_id][row.id] = owners.get((row.gallery_id, row.subject_id), row.subject_id)
    names: dict[str, str] = {}
    for gallery_id, of_entry in numbers.items():
        known = subjects.by_ids(connection, gallery_id, list(set(of_entry.values())))
        names |= {entry: known[number].name for entry, number in of_entry.items() if number in known}
    return names


def _erasure_pending(connection: Connection, row: AuditRow) -> bool | None:
    """None for an entry that is no erasure. Only finished jobs are ever dropped, so a missing one has done its work."""
    if "erase_job" not in row.details:
        return False if row.action in ERASURES else None
    job = jobs.find(connection, row.details["erase_job"])
    return job is not None and job.status in UNFINISHED
