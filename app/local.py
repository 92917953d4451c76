"""What is done on the server's own machine, straight on its storage."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from app.errors import CannotStart
from app.services.restores.replay import Replay
from app.services.restores.trails import read_trail
from app.settings import Settings
from app.storage import backup as backups
from app.storage.folder import Folder
from app.storage.schema import refuse_newer
from app.storage.sqlite import Sqlite
from app.wiring import Services, assemble, prepare_storage
from nearspan.errors import NearspanError
from nearspan.faces import FaceFinder


def replace_admin_key() -> str:
    return _existing(Settings.from_environment())[0].keys.replace_admin()


def backup(stream: BinaryIO, allow_damage: bool) -> str | None:
    services, folder, database = _existing(Settings.from_environment())
    damage = backups.write(folder, database, stream, allow_damage=allow_damage)
    with suppress(NearspanError):
        services.store.sweep()  # Sweeps have stood aside meanwhile.
    return damage


def restore(stream: BinaryIO) -> backups.Restored:
    return backups.restore(_embedded(Settings.from_environment())[1], stream)


def prepare_replay(source: Path) -> Callable[[], Counter[str]]:
    """Read an audit trail now, and return what repeats its deletions. That works on a cluster too."""
    trail = read_trail(source)

    def replay() -> Counter[str]:
        settings = Settings.from_environment()
        own = assemble(settings) if settings.database_url else _existing(settings)[0]
        with closing(own.store.database):
            prepare_storage(own.store)
            parts = own.catalogue, own.erasure, own.visitors, own.retention, own.corrections, own.keys
            return Replay(own.store, *parts).run(trail)

    return replay


def prune(agree: Callable[[list[str]], None]) -> int:
    """Remove the stored files that the catalogue knows nothing of, unless `agree` raises. A cluster has them too."""
    store = assemble(Settings.from_environment(), FaceFinder()).store
    prepare_storage(store)
    if unknown := store.unaccounted():
        agree(unknown)
        store.blobs.delete(unknown)
    return len(unknown)


def move_to_cluster(say: Callable[[str], object]) -> None:
    from app.cluster.migrate import copy_folder

    settings = Settings.from_environment()
    if not settings.database_url:
        raise CannotStart("Name the cluster with NEARSPAN_DATABASE_URL, NEARSPAN_STORE_URL and NEARSPAN_API_KEY.")
    cluster = assemble(settings)
    single, folder, database = _existing(settings.model_copy(update={"database_url": None}), cluster.finder)
    with closing(database), closing(cluster.store.database), folder.lock("runner", wait=False) as stopped:
        if not stopped:
            raise CannotStart(f"A server is using {folder.root}. Stop it, so that nothing it takes is left behind.")
        prepare_storage(single.store)
        single.recorder.merge_waiting()
        prepare_storage(cluster.store)
        cluster.keys.settle_admin(settings.api_key)
        copy_folder(single.store, folder, cluster.store, say)


def _embedded(settings: Settings, finder: FaceFinder | None = None) -> tuple[Services, Folder, Sqlite]:
    services = assemble(settings, finder or FaceFinder())  # A backup must not depend on the networks.
    store = services.store
    if store.folder is None or not isinstance(store.database, Sqlite):
        raise CannotStart("This works on a data folder, and NEARSPAN_DATABASE_URL is set. See docs/deploying.md.")
    return services, store.folder, store.database


def _existing(settings: Settings, finder: FaceFinder | None = None) -> tuple[Services, Folder, Sqlite]:
    services, folder, database = _embedded(settings, finder)
    if (version := database.stored_version()) is None:
        raise CannotStart(f"{folder.root} is no data folder. Set NEARSPAN_DATA_DIR to the server's.")
    refuse_newer(version)
    return services, folder, database
