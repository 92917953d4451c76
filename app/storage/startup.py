"""Making a data folder, or checking that its catalogue goes with its files."""

import os

from app.errors import CannotStart
from app.storage import ledger
from app.storage.blobs import FolderBlobs
from app.storage.folder import Folder
from app.storage.schema import refuse_newer
from app.storage.sqlite import Sqlite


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
