"""What was renamed or deleted after an archive was uploaded. The archive is older, so it must not undo any of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection

from app.storage import jobs


class Amendment(NamedTuple):
    """The subject took a new name, lost one sample or, with neither, was deleted."""

    subject: str
    new_name: str | None = None
    upload_digest: str | None = None


def tell_imports(connection: Connection, gallery_id: int, amendment: Amendment) -> None:
    """Call it in the transaction that makes the change. An erasure removes the names from the job when it has ended."""
    for job in jobs.unfinished(connection, gallery_id, "import"):
        amendments = [*job.params.get("amendments", ()), list(amendment)]
        jobs.change(connection, job, params={**job.params, "amendments": amendments})


def amendments_in(params: Mapping[str, Any]) -> list[Amendment]:
    """One import's, oldest first."""
    deleted = [Amendment(name) for name in params.get("erased", ())]  # As catalogue 0001 stored them.
    return deleted + [Amendment(*each) for each in params.get("amendments", ())]


def present_name(amendments: list[Amendment], name: str, upload_digest: bytes = b"") -> str | None:
    """What the archive's subject is called now, or None if they, or this sample of theirs, have been deleted."""
    for amendment in amendments:
        if amendment.subject == name:
            if amendment.new_name:
                name = amendment.new_name
            elif amendment.upload_digest in (None, upload_digest.hex()):
                return None
    return name
