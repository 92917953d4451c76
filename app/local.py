"""What is done on the server's own machine, straight on its storage."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import BinaryIO

from app.errors import CannotStart
from app.settings import Settings
from app.storage import backup as backups
from app.storage.folder import Folder
from app.storage.schema import refuse_newer
from app.storage.sqlite import Sqlite
from app.wiring import Services, assemble, prepare_storage
from nearspan.errors import NearspanError
from nearspan.faces import FaceFinder


def replace_admin_key() -> str:
    return _existing()[0].keys.replace_admin()


def backup(stream: BinaryIO, allow_damage: bool) -> str | None:
    services, folder, database = _existing()
    damage = backups.write(folder, database, stream, allow_damage=allow_damage)
    with suppress(NearspanError):
        services.store.sweep()  # Sweeps have stood aside meanwhile.
    return damage


def restore(stream: BinaryIO) -> str | None:
    _, folder, _ = _embedded()
    return backups.restore(folder, stream)


def prune(agree: Callable[[list[str]], None]) -> int:
    """Remove the stored files that the catalogue knows nothing of, unless `agree` raises. A cluster has them too."""
    store = assemble(Settings.from_environment(), FaceFinder()).store
    prepare_storage(store)
    if unknown := store.unaccounted():
        agree(unknown)
        store.blobs.delete(unknown)
    return len(unknown)


def move_to_cluster(report: Callable[[str], object]) -> None:
    from app.cluster import migrate

    migrate.move_to_cluster(report, _settle)


def _settle(settings: Settings) -> None:
    services = assemble(settings)
    with closing(services.store.database):
        prepare_storage(services.store)
        services.recording.merge_waiting()


def _embedded() -> tuple[Services, Folder, Sqlite]:
    services = assemble(Settings.from_environment(), FaceFinder())  # A backup must not depend on the networks.
    store = services.store
    if store.folder is None or not isinstance(store.database, Sqlite):
        raise CannotStart("This works on a data folder, and NEARSPAN_DATABASE_URL is set. See docs/deploying.md.")
    return services, store.folder, store.database


def _existing() -> tuple[Services, Folder, Sqlite]:
    services, folder, database = _embedded()
    version = database.stored_version()
    if version is None:
        raise CannotStart(f"{folder.root} is no data folder. Set NEARSPAN_DATA_DIR to the server's.")
    refuse_newer(version)
    return services, folder, database
