"""At start: checking that the catalogue can be used and goes with its files, and bringing its schema up to date."""

import os
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from app.errors import CannotStart
from app.storage import ledger
from app.storage.blobs import FolderBlobs
from app.storage.folder import Folder
from app.storage.sqlite import Sqlite
from app.storage.store import Store

MIGRATIONS = Path(__file__).with_name("migrations")
# A migration's file is named `v<revision>_<what>.py`. Reading the names spares most starts the import of Alembic.
VERSIONS = sorted(path.name[1:].partition("_")[0] for path in (MIGRATIONS / "versions").glob("v*.py"))


def refuse_newer(version: str | None) -> None:
    if version is not None and version not in VERSIONS:
        raise CannotStart(
            f"The stored data has format {version}, from a newer nearspan; this one reads up to {VERSIONS[-1]}. "
            "Nothing was changed. Upgrade nearspan."
        )


def migrate(store: Store) -> None:
    with store.database.migrating() as connection:
        version = _version(connection)
        refuse_newer(version)
        if version != VERSIONS[-1]:
            from alembic import command, config

            setup = config.Config(attributes={"connection": connection, "store": store})
            setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(setup, "head")


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def open_folder(folder: Folder, database: Sqlite) -> None:
    """A refusal leaves the folder untouched."""
    # Files first: another process may be starting too, and writes none before the catalogue knows their gallery.
    stored = set(filter(ledger.KEY.fullmatch, FolderBlobs(folder).sizes()))
    version = database.stored_version()
    refuse_newer(version)
    if stored and not (version and database.stored_galleries().intersection(map(ledger.gallery_of, stored))):
        state = "knows none of them" if version else "is empty" if folder.catalogue.exists() else "is missing"
        raise CannotStart(
            f"{folder.blobs} holds {len(stored):,} files of samples and models, but the catalogue "
            f"{folder.catalogue} {state}. Nothing was changed. Put their catalogue back, restore a backup into an "
            f"empty folder, or move {folder.blobs.name} away to start afresh."
        )
    try:
        folder.prepare()
    except OSError as error:
        raise CannotStart(
            f"The data folder {folder.root} cannot be used: {error.strerror}. "
            f"Let user {os.geteuid()} write to it, or set NEARSPAN_DATA_DIR."
        ) from error
