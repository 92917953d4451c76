"""A cluster's storage and hand-out, from the settings."""

from app.cluster.bucket import BucketBlobs
from app.cluster.postgres import Postgres
from app.cluster.tickets import TicketHandout
from app.jobs.queue import Handout
from app.settings import Settings
from app.storage.store import Store


def connect(settings: Settings) -> tuple[Store, Handout]:
    """No connection is opened yet."""
    store = Store(Postgres(settings.database_url or ""), BucketBlobs(settings.store_url or ""), folder=None)
    return store, TicketHandout()
