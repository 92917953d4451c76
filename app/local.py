"""What is done on the server's own machine, straight on the data folder."""

from contextlib import suppress
from typing import BinaryIO

from app.errors import CannotStart
from app.settings import Settings
from app.storage import backup as backups
from app.storage.folder import Folder
from app.storage.migrating import refuse_newer
from app.storage.sqlite import Sqlite
from app.wiring import Services, assemble
from nearspan.errors import NearspanError
from nearspan.faces import FaceFinder


def replace_admin_key() -> str:
    return _existing()[0].keys.replace_admin()


def backup(stream: BinaryIO) -> None:
    services, folder, database = _existing()
    backups.write(folder, database, stream)
    with suppress(NearspanError):
        services.store.sweep()  # Sweeps have stood aside meanwhile.


def restore(stream: BinaryIO) -> None:
    _, folder, _ = _embedded()
    backups.restore(folder, stream)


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
