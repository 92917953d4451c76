"""Removing deleted rows from PostgreSQL's files."""

import time

import psycopg
from psycopg.sql import SQL, Identifier

from app.errors import StorageUnavailable
from app.storage.tables import attempts, confirmations, jobs, samples, sightings, subjects, visitor_pictures
from nearspan.core.domain import MIB

# A classification reads none of these unless its gallery has changed.
PERSONAL = (subjects, confirmations, samples, jobs, attempts, sightings, visitor_pictures)
# A rewrite shuts everybody out of its table. Beyond this size, with indexes, that would last more than seconds.
LARGEST_REWRITTEN = 256 * MIB
# Requests queue behind a waiting rewrite, so it gives way soon, and before PostgreSQL would look for a deadlock.
LOCK_TIMEOUT = "SET lock_timeout = '500ms'"
PATIENCE_SECONDS, PAUSE_SECONDS = 10.0, 0.1
OLDER_TRANSACTIONS = """
    SELECT pg_snapshot_xmin(pg_current_snapshot()) <= %(mark)s::xid8 OR EXISTS (
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND usesysid IS NOT NULL AND age(backend_xmin) >= age(%(mark)s::xid8::xid))
"""
NOT_OURS = f"""
    SELECT relname FROM pg_class, pg_database
    WHERE datname = current_database() AND NOT pg_has_role(relowner, 'USAGE') AND NOT pg_has_role(datdba, 'USAGE')
        AND pg_class.oid IN ({", ".join(f"to_regclass('{table.name}')" for table in PERSONAL)})
"""


def not_owner(table: str) -> str:
    return (
        f"The user in NEARSPAN_DATABASE_URL does not own the table {table}, so erased names would stay in its files. "
        "Make it the owner: REASSIGN OWNED BY the_old_owner TO that_user."
    )


def scrub(driver: psycopg.Connection) -> None:
    """A plain VACUUM frees a row's space but leaves its bytes, so tables are written anew where that is affordable."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    # Either kind keeps the rows that a transaction from before their deletion may still read.
    [(mark,)] = driver.execute("SELECT pg_current_xact_id()::text")
    while driver.execute(OLDER_TRANSACTIONS, {"mark": mark}).fetchone() == (True,):
        _pause(deadline)
    # VACUUM skips a table that it may not touch with a mere warning.
    if (foreign := driver.execute(NOT_OURS).fetchone()) is not None:
        raise StorageUnavailable(not_owner(foreign[0]))
    for table in PERSONAL:
        [(size,)] = driver.execute("SELECT pg_total_relation_size(%s)", [table.name])
        if size <= LARGEST_REWRITTEN:
            _rewrite(driver, table.name)
        else:
            driver.execute(SQL("VACUUM (INDEX_CLEANUP ON) {}").format(Identifier(table.name)))


def _rewrite(driver: psycopg.Connection, table: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    driver.execute(LOCK_TIMEOUT)
    while True:
        try:
            driver.execute(SQL("VACUUM FULL {}").format(Identifier(table)))
            break
        except psycopg.errors.LockNotAvailable:
            _pause(deadline)
    driver.execute("RESET lock_timeout")


def _pause(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise StorageUnavailable(
            "A long transaction in PostgreSQL, such as a backup, still sees the deleted rows. The erasure waits for it."
        )
    time.sleep(PAUSE_SECONDS)
