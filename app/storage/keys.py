"""Keys' rows. Only a key's SHA-256 is stored."""

import hashlib
from dataclasses import asdict, fields, replace

import orjson
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.storage.database import Database
from app.storage.records import GalleryRow, Key
from app.storage.tables import galleries, keys

FIRST_ADMIN = "admin"  # The id of the key that comes from the environment or the data folder.
COLUMNS = [keys.c[field.name] for field in fields(Key)]


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


class KeyLookup:
    """Finds a request's key and its gallery's present state, in one round trip and with nothing cached."""

    def __init__(self, database: Database) -> None:
        both = keys.outerjoin(galleries, galleries.c.name == bindparam("gallery"))
        query = select(*COLUMNS, galleries).select_from(both).where(keys.c.digest == bindparam("digest"))
        self._lookup = database.prepare(query)

    async def find(self, secret: str, gallery: str) -> tuple[Key | None, GalleryRow | None]:
        row = await self._lookup(digest=_digest(secret), gallery=gallery)
        if row is None:
            return None, None
        key_id, name, role, reach, created, source, *state = row
        key = Key(key_id, name, role, reach and orjson.loads(reach), created, source)
        return key, None if state[0] is None else GalleryRow(*state)


def add(connection: Connection, key: Key, secret: str) -> None:
    connection.execute(insert(keys), {**asdict(key), "digest": _digest(secret)})


def get(connection: Connection, key_id: str, *, lock: bool = False) -> Key | None:
    query = select(*COLUMNS).where(keys.c.id == key_id)
    row = connection.execute(query.with_for_update() if lock else query).first()
    return Key(*row) if row else None


def id_of(connection: Connection, secret: str) -> str | None:
    return connection.scalar(select(keys.c.id).where(keys.c.digest == _digest(secret)))


def listed(connection: Connection, after: str, *, lock: bool = False) -> list[Key]:
    query = select(*COLUMNS).where(keys.c.id != FIRST_ADMIN, keys.c.id > after).order_by(keys.c.id)
    return [Key(*row) for row in connection.execute(query.with_for_update() if lock else query)]


def change(connection: Connection, key: Key) -> None:
    changes = {"name": key.name, "galleries": key.galleries, "source": key.source}
    connection.execute(update(keys).where(keys.c.id == key.id).values(changes))


def remove(connection: Connection, key_id: str) -> None:
    connection.execute(delete(keys).where(keys.c.id == key_id))


def withdraw_gallery(connection: Connection, name: str) -> None:
    """A key for a deleted gallery does not open a later one of the same name."""
    for key in listed(connection, "", lock=True):
        if key.galleries and name in key.galleries:
            change(connection, replace(key, galleries=[other for other in key.galleries if other != name]))
