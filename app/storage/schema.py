"""Bringing the catalogue's schema up to date at start."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from app.errors import CannotStart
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
