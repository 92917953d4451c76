"""The audit trail that outlived a backup: in the old data folder, or saved as JSON."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from app.storage.folder import Folder
from app.storage.records import AuditRow
from nearspan.errors import InvalidRequest

SAVE_ALL = "Save all of it, with no filter: nearspan audit --limit 0 --json > trail.json"
# Each may give out a subject's number or a gallery's name again, which the old trail means for another.
CREATING = ("create_gallery", "enroll", "import", "set_metadata")


@dataclass(frozen=True)
class Entry:
    id: str
    action: str
    gallery: str | None
    subject_id: int | None
    details: dict[str, Any]


def read_trail(path: Path) -> list[Entry]:
    """Oldest first."""
    entries = _in_folder(Folder(path.absolute())) if path.is_dir() else _in_file(path)
    return sorted(entries, key=lambda entry: entry.id)


def _in_folder(folder: Folder) -> list[Entry]:
    try:
        with closing(sqlite3.connect(f"{folder.catalogue.as_uri()}?mode=ro", uri=True)) as connection:
            rows = connection.execute("SELECT id, action, gallery_name, subject_id, details FROM audit").fetchall()
    except sqlite3.Error as error:
        raise InvalidRequest(f"The audit trail in {folder.catalogue} cannot be read: {error}.") from None
    return [
        Entry(own, action, gallery, subject, json.loads(details)) for own, action, gallery, subject, details in rows
    ]


def _in_file(path: Path) -> list[Entry]:
    try:
        saved = json.loads(path.read_bytes())
        return TypeAdapter(list[Entry]).validate_python(saved.get("items") if isinstance(saved, dict) else saved)
    except (ValueError, ValidationError):
        raise InvalidRequest(f"{path} is no data folder, and no audit trail in JSON. {SAVE_ALL}") from None


def since_backup(trail: Sequence[Entry], restored: Sequence[AuditRow]) -> list[Entry]:
    """The trail's entries that the restored one lacks. It is refused unless its numbers must mean the same people."""
    known, saved = {row.id for row in restored}, {entry.id for entry in trail}
    lost = [entry for entry in trail if entry.id not in known]
    first_lost = lost[0].id if lost else None
    backed_up = [row.id for row in restored if first_lost is None or row.id < first_lost]
    if restored and not (backed_up and max(backed_up) in saved if lost else known & saved):
        raise InvalidRequest(f"This trail does not reach back to the backup, or is another installation's. {SAVE_ALL}")
    if first_lost and any(row.id > first_lost and row.id not in saved and row.action in CREATING for row in restored):
        raise InvalidRequest(
            "The restored data has been added to, so the old trail's numbers may now mean other people. Nothing was "
            "repeated. Restore again, or make the trail's deletions by hand."
        )
    return lost
