"""How PostgreSQL is reached, and what its errors mean to a caller."""

import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import certifi
import psycopg
from procrastinate.exceptions import ConnectorException
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import Conninfo
from sqlalchemy import exc

from app.errors import CannotStart, StorageFull, StorageUnavailable
from nearspan.errors import InvalidRequest, NearspanError

# A machine that vanishes sends no goodbye. Both ends give it up after about ten seconds, which also frees its locks.
CONNECTION_DEFAULTS: dict[str, str | int] = {
    "application_name": "nearspan",
    "connect_timeout": 3,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
SESSION_SETTINGS = """
    SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SET idle_in_transaction_session_timeout = '120s'; SET lock_timeout = '20s'; SET jit = off
"""
PASSING = (
    psycopg.OperationalError,  # A deadlock and a lock's timeout are among these.
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,  # The primary has become a standby.
    psycopg.errors.UndefinedTable,  # The database is being restored.
)
log = logging.getLogger("nearspan.postgres")


def connection_info(url: str) -> str:
    """libpq's form of the URL. The URL wins over the PG* variables, and they win over our defaults."""
    try:
        given = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:  # Its text would quote the password.
        raise CannotStart(
            "NEARSPAN_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with any @, / or % in the password percent-encoded."
        ) from None
    # libpq has read the PG* variables and PGSERVICE's file into these.
    ambient = {option.keyword.decode(): option.val.decode() for option in Conninfo.get_defaults() if option.val}
    ours = {name: value for name, value in CONNECTION_DEFAULTS.items() if name not in ambient}
    return make_conninfo("", **ours | given | _system_roots(ambient | given) | {"client_encoding": "UTF8"})


def _system_roots(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Have `verify-full` trust what the machine trusts, unless it is given other roots.

    libpq wants a file in the home folder, and psycopg's own OpenSSL seeks the system's roots where it was built.
    """
    roots, mode = chosen.get("sslrootcert"), chosen.get("sslmode")
    unset = not roots and not Path("~/.postgresql/root.crt").expanduser().exists()
    if roots == "system" or (unset and mode == "verify-full"):
        return {"sslmode": "verify-full", "sslrootcert": ssl.get_default_verify_paths().cafile or certifi.where()}
    return {}


def reason(error: BaseException) -> str:
    """The server's message without its details, which may quote a row. libpq's own is whole: its cause comes last."""
    while not isinstance(error, psycopg.Error) and error.__cause__:
        error = error.__cause__
    primary = error.diag.message_primary if isinstance(error, psycopg.Error) and error.sqlstate else None
    return " ".join((primary or str(error)).split())


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise StorageUnavailable("Every connection to the catalogue is in use. Try again in a moment.") from error
    except (psycopg.Error, exc.DBAPIError, ConnectorException) as error:
        if meaning := _meaning(error if isinstance(error, psycopg.Error) else error.__cause__):
            raise meaning from error
        raise


def _meaning(error: BaseException | None) -> NearspanError | None:
    if isinstance(error, psycopg.errors.DiskFull):
        return StorageFull("PostgreSQL's disk is full, so nothing was changed. Free some space, then try again.")
    if isinstance(error, psycopg.DataError):
        return InvalidRequest("The request holds a NUL character, or a number that is too large. Remove it.")
    if isinstance(error, PASSING):
        log.warning("PostgreSQL cannot be used", extra={"reason": reason(error)})
        return StorageUnavailable("The catalogue in PostgreSQL cannot be used just now. Try again in a moment.")
    return None
