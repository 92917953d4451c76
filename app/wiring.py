"""The one place where parts are put together."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from app.domain import MIB
from app.errors import CannotStart
from app.jobs.local import LocalHandout
from app.jobs.queue import Handout, Queue
from app.jobs.run import Handler
from app.services.catalogue import Catalogue
from app.services.enrolment import Enrolment
from app.services.erasure import Erasure
from app.services.evaluation import Evaluations
from app.services.evaluation_report import present as present_evaluated
from app.services.exporting import Exporting
from app.services.importing import Importing
from app.services.indexes import Indexes
from app.services.keys import Keys
from app.services.recognition import Recognition
from app.services.tracking import Tracking
from app.services.training import Training
from app.services.versions import Versions, present_trained
from app.settings import Settings
from app.storage.blobs import FolderBlobs
from app.storage.folder import Folder
from app.storage.keys import Doorway
from app.storage.migrating import migrate, refuse_newer
from app.storage.records import JobType
from app.storage.sqlite import Sqlite
from app.storage.store import Store


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    queue: Queue
    doorway: Doorway
    indexes: Indexes
    catalogue: Catalogue
    enrolment: Enrolment
    importing: Importing
    exporting: Exporting
    training: Training
    versions: Versions
    recognition: Recognition
    evaluations: Evaluations
    erasure: Erasure
    tracking: Tracking
    keys: Keys
    handlers: Mapping[JobType, Handler]


def assemble(settings: Settings) -> Services:
    """Build the services. Nothing is read or written yet."""
    os.umask(0o077)
    store, handout = _backing(settings)
    queue = Queue(handout)
    indexes = Indexes(store, settings.index_memory_mb * MIB)
    training = Training(store, queue)
    importing = Importing(store, queue, training, settings.limits)
    erasure = Erasure(store, queue, training)
    evaluations = Evaluations(store, queue)
    return Services(
        settings=settings,
        store=store,
        queue=queue,
        doorway=Doorway(store.database),
        indexes=indexes,
        catalogue=Catalogue(store),
        enrolment=Enrolment(store, indexes, training, settings.limits),
        importing=importing,
        exporting=Exporting(store),
        training=training,
        versions=Versions(store),
        recognition=Recognition(store, indexes, settings.limits),
        evaluations=evaluations,
        erasure=erasure,
        tracking=Tracking(store, queue, {"train": present_trained, "evaluate": present_evaluated}),
        keys=Keys(store),
        handlers={"import": importing.run, "train": training.run, "evaluate": evaluations.run, "erase": erasure.run},
    )


def _backing(settings: Settings) -> tuple[Store, Handout]:
    if settings.database_url:
        from app.cluster.connecting import connect

        return connect(settings)
    folder = Folder(settings.folder)
    return Store(Sqlite(folder), FolderBlobs(folder), folder), LocalHandout(settings, folder)


def prepare_storage(store: Store) -> None:
    """Make the storage, or bring it up to date. Any number of processes may do so at once."""
    if store.folder and isinstance(store.database, Sqlite):
        refuse_newer(store.database.stored_version())
        try:
            store.folder.prepare()
        except OSError as error:
            raise CannotStart(
                f"The data folder {store.folder.root} cannot be used: {error.strerror}. "
                "Make it this user's, or set NEARSPAN_DATA_DIR."
            ) from error
    migrate(store.database)
    if store.folder is None:
        from app.cluster.connecting import require_own_bucket

        require_own_bucket(store)
