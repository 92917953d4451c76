"""How an import knows that a name or a file was erased, though neither is kept.

A mark is a short hash, keyed by the gallery, of the name or of the file's own digest. It answers "was this one
erased?" and nothing else: it has no date, no subject's number and no link to the other marks.
"""

import hashlib
from collections.abc import Collection, Iterable
from typing import TypeVar

from sqlalchemy import Connection, select

from app.storage.database import execute_for, insert_rows
from app.storage.tables import erasure_marks
from nearspan.core.names import plain_spelling

MARK_BYTES = 8
Marked = TypeVar("Marked", str, bytes)  # A subject's name, or a sample's upload digest.


def _mark(gallery_id: int, value: str | bytes) -> bytes:
    data, sort = (plain_spelling(value).encode(), b"name") if isinstance(value, str) else (value, b"upload")
    return hashlib.blake2b(data, digest_size=MARK_BYTES, key=gallery_id.to_bytes(8), person=sort).digest()


def _stored(connection: Connection, gallery_id: int, marks: Collection[bytes]) -> set[bytes]:
    query = select(erasure_marks.c.mark).where(erasure_marks.c.gallery_id == gallery_id)
    return {row.mark for row in execute_for(connection, query, erasure_marks.c.mark, marks)}


def add(connection: Connection, gallery_id: int, erased: Iterable[str | bytes]) -> None:
    """The gallery is locked."""
    marks = {_mark(gallery_id, value) for value in erased}
    new = sorted(marks - _stored(connection, gallery_id, marks))
    insert_rows(connection, erasure_marks, ("gallery_id", "mark"), [(gallery_id, mark) for mark in new])


def among(connection: Connection, gallery_id: int, values: Iterable[Marked]) -> set[Marked]:
    """Those of these that have been erased."""
    if not connection.scalar(select(erasure_marks.c.mark).where(erasure_marks.c.gallery_id == gallery_id).limit(1)):
        return set()
    marks = {value: _mark(gallery_id, value) for value in values}
    stored = _stored(connection, gallery_id, set(marks.values()))
    return {value for value, mark in marks.items() if mark in stored}
