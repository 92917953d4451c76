"""What PostgreSQL needs beside the catalogue's own migrations. It all runs under their lock."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, Double, Integer, text

from app.cluster.vacuum import NOT_OURS, not_owner
from app.errors import CannotStart
from app.storage.tables import attempts, jobs, samples, sightings, subjects, visitor_pictures

UNSAMPLED = (
    # The planner takes a gallery that is newer than its statistics for one row, and so scans all of it for a lookup.
    subjects.c.gallery_id,
    samples.c.gallery_id,
    visitor_pictures.c.gallery_id,
    *sightings.c["gallery_id", "subject_id", "visitor_id"],
    *attempts.c["gallery_id", "subject_id", "claimed_id"],
    # ANALYZE keeps examples of a column's values, where no erasure would reach them.
    *(
        column
        for table in (subjects, samples, sightings, visitor_pictures, attempts)
        for column in table.c
        if not isinstance(column.type, Integer | Double)
    ),
    *jobs.c["params", "checkpoint", "result", "error"],
)
IS_SAMPLED = text(
    "SELECT attstattarget IS DISTINCT FROM 0 FROM pg_attribute WHERE attrelid = to_regclass(:of) AND attname = :name"
)


def require_fit(connection: Connection) -> None:
    if connection.scalar(text("SHOW server_encoding")) != "UTF8":
        raise CannotStart("The database must hold Unicode. Make one with: createdb --encoding UTF8 -T template0 NAME")
    if connection.scalar(text("SELECT has_schema_privilege(current_schema(), 'CREATE')")) is not True:
        raise CannotStart("The user in NEARSPAN_DATABASE_URL may not make tables. Make it the database's owner.")
    if foreign := connection.scalar(text(NOT_OURS)):
        raise CannotStart(not_owner(foreign))


def complete(connection: Connection) -> None:
    """A start that finds nothing to do locks no table."""
    _migrate_queue(connection)
    for column in UNSAMPLED:
        if connection.scalar(IS_SAMPLED, {"of": column.table.name, "name": column.name}):
            connection.execute(text(f"ALTER TABLE {column.table.name} ALTER COLUMN {column.name} SET STATISTICS 0"))


def _migrate_queue(connection: Connection) -> None:
    """procrastinate does not record which of its migrations have run, so a comment on its table names the last."""
    files = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    last = connection.scalar(text("SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')"))
    scripts = [file.read_text() for file in files if file.name > last] if last else [SchemaManager.get_schema()]
    if scripts:
        for script in (*scripts, f"COMMENT ON TABLE procrastinate_jobs IS '{files[-1].name}'"):
            connection.exec_driver_sql(script, execution_options={"no_parameters": True})
