"""The one place where parts are put together."""

import os
from collections.abc import Mapping
from functools import partial

from app.errors import CannotStart
from app.jobs.local import LocalDispatcher
from app.jobs.queue import Dispatcher, Queue
from app.jobs.run import Handler, Run, give_way, work
from app.jobs.runner import CAN_FORK, Runner
from app.logs import configure_logs
from app.services.attempts import Attempts
from app.services.attendance.register import Register
from app.services.audit_trail import AuditTrail
from app.services.evaluation.job import Evaluations
from app.services.evaluation.report import present as present_evaluated
from app.services.galleries.catalogue import Catalogue
from app.services.galleries.enrollment import Enrollment
from app.services.galleries.erasure import Erasure
from app.services.galleries.expiry import Expiry
from app.services.galleries.flat_lists import FlatLists
from app.services.job_service import JobService
from app.services.keys import Keys
from app.services.models.indexes import Indexes
from app.services.models.readiness import Readiness
from app.services.models.trainer import Trainer
from app.services.models.versions import Versions, present_trained
from app.services.passages import Passages
from app.services.recognition.detection import Detection
from app.services.recognition.recognition import Recognition
from app.services.sightings.corrections import Corrections
from app.services.sightings.history import History
from app.services.sightings.recent_strangers import RecentStrangers
from app.services.sightings.recorder import Recorder
from app.services.sightings.resemblance import Resemblance
from app.services.sightings.retention import Retention
from app.services.sightings.suggestions import Suggestions
from app.services.sightings.visitor_groups import VisitorGroups
from app.services.sightings.visitors import Visitors
from app.services.sources import Presence
from app.services.transfer.export import Exporting
from app.services.transfer.import_job import Importing
from app.services.transfer.own_data import OwnData
from app.settings import Settings
from app.storage.analysis_cache import AnalysisCache
from app.storage.blobs import FolderBlobs
from app.storage.broadcast import Broadcast, Pipes
from app.storage.folder import Folder
from app.storage.inbox import Inbox, Journal
from app.storage.keys import KeyLookup
from app.storage.ledger import FolderDrafts
from app.storage.records import Job
from app.storage.schema import migrate, open_folder
from app.storage.sqlite import Sqlite
from app.storage.store import Store
from nearspan.core.domain import MIB
from nearspan.faces import BadNetworks, FaceFinder
from nearspan.hands.finder import HandFinder
from nearspan.networks.compiled import CPU
from nearspan.networks.devices import Device
from nearspan.networks.folder import networks_folder
from nearspan.recipes.kinds import all_modalities
from nearspan.schemas.jobs import JobType


class Services:
    def __init__(self, settings: Settings, finder: FaceFinder) -> None:
        store, dispatcher, inbox, broadcast = _backing(settings)
        queue = Queue(dispatcher)
        modalities = all_modalities(settings.limits, finder, HandFinder(networks_folder(settings.networks_dir)))
        analyses = AnalysisCache(store)

        self.settings = settings
        self.finder = finder
        self.store = store
        self.queue = queue
        self.modalities = modalities
        self.key_lookup = KeyLookup(store.database)
        self.keys = Keys(store)
        self.audit = AuditTrail(store)
        self.indexes = Indexes(store, modalities, settings.index_memory_mb * MIB)
        self.training = Trainer(store, queue, modalities)
        self.versions = Versions(store, self.training)
        self.readiness = Readiness(store, self.indexes, self.training)
        self.catalogue = Catalogue(store)
        self.flat_lists = FlatLists(store)
        self.enrollment = Enrollment(store, self.indexes, self.training, modalities)
        self.recorder = Recorder(store, inbox, VisitorGroups(store, finder, analyses), RecentStrangers(finder))
        suggestions = Suggestions(store, self.indexes)
        resemblance = Resemblance(store, self.recorder, modalities, analyses, suggestions)
        self.erasure = Erasure(store, queue, self.training, resemblance)
        self.expiry = Expiry(store, self.erasure)
        self.importing = Importing(store, queue, self.indexes, self.training, modalities)
        self.exporting = Exporting(store)
        self.recognition = Recognition(store, self.indexes)
        self.detection = Detection(finder, modalities, settings.limits)
        self.evaluations = Evaluations(store, queue, modalities)
        self.sightings = History(store, self.recorder)
        self.corrections = Corrections(store, self.recorder)
        self.attendance = Register(self.recorder)
        self.attempts = Attempts(store)
        self.visitors = Visitors(store, self.recorder, self.enrollment, self.erasure, modalities, suggestions)
        self.passages = Passages(store.database, broadcast)
        self.presence = Presence(store)
        self.retention = Retention(store, self.recorder, self.erasure, modalities, finder, analyses)
        self.own_data = OwnData(store, self.sightings, self.attendance, self.attempts, self.audit, resemblance)
        self.jobs = JobService(store, queue, {"train": present_trained, "evaluate": present_evaluated})
        self.handlers: Mapping[JobType, Handler] = {
            "import": self.importing.run,
            "train": self.training.run,
            "evaluate": self.evaluations.run,
            "erase": self.erasure.run,
        }


def assemble(settings: Settings, finder: FaceFinder | None = None) -> Services:
    """Build the services. Only the face networks' folder is read, and not even that where a `finder` is given."""
    os.umask(0o077)
    try:
        return Services(settings, finder or FaceFinder.of_folder(settings.networks_dir, settings.device))
    except BadNetworks as error:
        raise CannotStart(error.detail) from error


def check_device(services: Services) -> None:
    """Refuse to start without the chosen device, or where it cannot run the encoder. The runner must not ask."""
    device, networks = Device.chosen(services.settings.device), services.finder.networks
    try:
        device.require()
        if networks and device.name != CPU:
            networks.warm()
    except BadNetworks as error:
        raise CannotStart(error.detail) from error


def _backing(settings: Settings) -> tuple[Store, Dispatcher, Inbox, Broadcast]:
    if settings.database_url:
        from app.cluster.connection import connect

        return connect(settings)
    folder = Folder(settings.folder)
    store = Store(Sqlite(folder), FolderBlobs(folder), FolderDrafts(folder), folder)
    return store, LocalDispatcher(settings, folder, store.database), Journal(folder), Pipes(folder)


def prepare_storage(store: Store) -> None:
    """Make the storage, or bring it up to date. Any number of processes may do so at once."""
    if store.folder and isinstance(store.database, Sqlite):
        open_folder(store.folder, store.database)
    else:
        from app.cluster.connection import require_own_bucket

        require_own_bucket(store)
    migrate(store)


def new_runner(settings: Settings) -> Runner:
    """It makes no network's session and no store's client: their threads would not survive a fork."""
    services = assemble(settings)
    attempt = partial(_attempt, services) if CAN_FORK else partial(_attempt_afresh, settings)
    return Runner(services.store, services.queue, attempt, settings.job_memory_mb)


def _attempt(services: Services, job: Job) -> None:
    give_way()
    work(services.handlers[job.type], Run(services.store, job), services.queue)


def _attempt_afresh(settings: Settings, job: Job) -> None:
    configure_logs()
    _attempt(assemble(settings), job)
