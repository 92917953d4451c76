"""Making, changing and revoking keys, and the first admin key."""

import os
import secrets
import time
from dataclasses import dataclass, replace
from typing import Unpack

from sqlalchemy import Connection

from app.errors import CannotStart, Forbidden, KeyNotFound
from app.settings import SHORTEST_KEY
from app.storage import audit, keys
from app.storage.folder import Folder, disk_errors, sync
from app.storage.keys import FIRST_ADMIN
from app.storage.records import Key, new_id
from app.storage.store import Store
from nearspan.schemas.keys import KeyUpdate, Role

FROM_ENVIRONMENT, FROM_FOLDER = "NEARSPAN_API_KEY", "admin.key"


def _new_secret() -> str:
    return f"ns_{secrets.token_urlsafe(32)}"


def _covers(key: Key, other: Key) -> bool:
    """An admin of some galleries manages only the keys that stay within them."""
    return key.galleries is None or (bool(other.galleries) and all(map(key.reaches, other.galleries or ())))


def _check_covers(key: Key, other: Key) -> None:
    if not _covers(key, other):
        raise Forbidden("This key is limited to some galleries, and so is any key that it manages. List only those.")


def _managed(connection: Connection, key: Key, key_id: str) -> Key:
    """Another key, locked, which this one may change or revoke."""
    other = keys.get(connection, key_id, lock=True) if key_id.isalnum() and key_id != FIRST_ADMIN else None
    if other is None or not _covers(key, other):
        raise KeyNotFound("There is no key with that id. To replace the first admin key: nearspan key reset.")
    return other


def _record(connection: Connection, key: Key, action: str, other: Key) -> None:
    described = {"key_id": other.id, "key_name": other.name, "role": other.role, "galleries": other.galleries}
    audit.record(connection, key, action, **described, **({"source": other.source} if other.source else {}))


@dataclass(frozen=True)
class Keys:
    store: Store

    def create(
        self, key: Key, name: str, role: Role, galleries: list[str] | None, source: str | None
    ) -> tuple[Key, str]:
        new, secret = Key(new_id(), name, role, galleries, time.time(), source), _new_secret()
        _check_covers(key, new)
        self.store.require_room()
        with self.store.database.write() as connection:
            keys.add(connection, new, secret)
            _record(connection, key, "create_key", new)
        return new, secret

    def page(self, key: Key, after: str, limit: int) -> list[Key]:
        with self.store.database.read() as connection:
            return [other for other in keys.listed(connection, after) if _covers(key, other)][:limit]

    def update(self, key: Key, key_id: str, **changes: Unpack[KeyUpdate]) -> Key:
        """The secret stays, so whatever holds it needs no new one."""
        with self.store.database.write() as connection:
            old = _managed(connection, key, key_id)
            new = replace(old, **changes)
            _check_covers(key, new)
            if new != old:
                keys.change(connection, new)
                _record(connection, key, "update_key", new)
        return new

    def revoke(self, key: Key, key_id: str) -> None:
        with self.store.database.write() as connection:
            other = _managed(connection, key, key_id)
            keys.remove(connection, key_id)
            _record(connection, key, "revoke_key", other)

    def settle_admin(self, configured: str | None) -> str | None:
        """Make the configured key, or else the data folder's, the first admin key. Return it if it is new."""
        folder, made = self.store.folder, None
        with self.store.database.migrating() as connection:
            if configured:
                _install(connection, FROM_ENVIRONMENT, configured)
                if folder:
                    folder.admin_key.unlink(missing_ok=True)  # It must not come back to life at a later start.
            elif folder:
                if not folder.admin_key.exists():
                    made = _write_new(folder)
                _install(connection, FROM_FOLDER, folder.admin_key.read_text().strip())
        return made

    def replace_admin(self) -> str:
        """The old key stops working at once, on every worker."""
        with self.store.database.write() as connection:
            old = keys.get(connection, FIRST_ADMIN)
            if self.store.folder is None or (old and old.name == FROM_ENVIRONMENT):
                raise CannotStart(f"The server's admin key comes from {FROM_ENVIRONMENT}. Change that, and restart it.")
            secret = _write_new(self.store.folder)
            _install(connection, FROM_FOLDER, secret)
        return secret


def _install(connection: Connection, source: str, secret: str) -> None:
    old, holder = keys.get(connection, FIRST_ADMIN), keys.id_of(connection, secret)
    if holder not in (None, FIRST_ADMIN):
        raise CannotStart(f"{source} holds a key that was made through the API. Give it a new secret of its own.")
    if len(secret) < SHORTEST_KEY:
        raise CannotStart(
            f"{source} in the data folder is damaged. Delete it, and a new key is made at the next start."
        )
    if old is None or holder is None or old.name != source:
        new = Key(FIRST_ADMIN, source, "admin", None, time.time())
        keys.remove(connection, FIRST_ADMIN)
        keys.add(connection, new, secret)
        if old:
            audit.record(connection, new, "replace_admin_key")


def _write_new(folder: Folder) -> str:
    secret, draft = _new_secret(), folder.scratch / folder.admin_key.name
    with disk_errors():
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(f"{secret}\n")
        sync(draft)
        draft.replace(folder.admin_key)
        sync(folder.root)
    return secret
