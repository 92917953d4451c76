"""Changing a subject only if they are as the caller last read them (RFC 9110, section 13.1)."""

import hashlib
from dataclasses import dataclass

import orjson
from sqlalchemy import Connection

from app.errors import SubjectChanged
from app.storage import subjects
from app.storage.records import GalleryRow, Subject


def etag_of(gallery: GalleryRow, subject: Subject) -> str:
    """It differs after any change to their row, and for a new subject of the same name."""
    return f'"{hashlib.sha256(orjson.dumps([gallery.id, *subject])).hexdigest()[:24]}"'


@dataclass(frozen=True)
class Precondition:
    """The headers `If-Match` and `If-None-Match`: each a list of tags, or `*` for any subject who exists."""

    match: str | None = None
    none_match: str | None = None

    def check(self, connection: Connection, gallery: GalleryRow, name: str) -> None:
        """Call it in the transaction that locked the gallery."""
        if self.match is None and self.none_match is None:
            return
        subject = subjects.by_names(connection, gallery.id, [name]).get(name)
        tags = {"*", etag_of(gallery, subject)} if subject else set()
        if self.match is not None and tags.isdisjoint(_listed(self.match)):
            what = "changed" if subject else "renamed or erased"
            raise SubjectChanged(f"The subject has been {what} since it was read, so nothing was changed.")
        if self.none_match is not None and not tags.isdisjoint(_listed(self.none_match)):
            raise SubjectChanged("The subject exists already, so nothing was changed.")


def _listed(header: str) -> list[str]:
    return [tag.strip() for tag in header.split(",")]


ALWAYS = Precondition()
