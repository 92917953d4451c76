"""A cluster's storage and dispatcher, from the settings."""

from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import ProgrammingError

from app.cluster.broadcast import Notifications
from app.cluster.bucket import BucketBlobs
from app.cluster.inbox import InboxTable
from app.cluster.postgres import LedgerDrafts, Postgres
from app.cluster.queue_entries import QueueDispatcher
from app.errors import CannotStart, StorageUnavailable
from app.jobs.queue import Dispatcher
from app.settings import Settings
from app.storage.broadcast import Broadcast
from app.storage.inbox import Inbox
from app.storage.store import Store
from app.storage.tables import packs

PACKS_TRIED = 16


def connect(settings: Settings) -> tuple[Store, Dispatcher, Inbox, Broadcast]:
    """No connection is opened yet."""
    database = Postgres(settings.database_url or "")
    store = Store(database, BucketBlobs(settings.store_url or ""), LedgerDrafts(database), folder=None)
    return store, QueueDispatcher(), InboxTable(store), Notifications(database)


def require_own_bucket(store: Store) -> None:
    """A process with the wrong bucket would take every model for damaged, and every pack for lost.

    A store that does not answer is no reason to stay down: /readyz reports it.
    """
    with suppress(StorageUnavailable, ProgrammingError):  # The migration says what is wrong with the tables.
        tried = _some_packs(store)
        # Looking again tells a wrong bucket from packs that an erasure has just replaced.
        if tried and not any(map(store.blobs.exists, tried)) and tried & _some_packs(store):
            raise CannotStart(
                "NEARSPAN_STORE_URL holds none of the samples that the catalogue names. "
                "Give it the bucket and prefix that go with this database."
            )


def _some_packs(store: Store) -> set[str]:
    with store.database.read() as connection:
        return set(connection.scalars(select(packs.c.name).limit(PACKS_TRIED)))
