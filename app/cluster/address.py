"""How PostgreSQL is reached, and what its errors mean to a caller."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from procrastinate.exceptions import ConnectorException
from psycopg.conninfo import conninfo_to_dict, make_conninfo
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
    """libpq's form of the URL. What the URL sets wins over the defaults."""
    try:
        given = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:  # Its text would quote the password.
        raise CannotStart(
            "NEARSPAN_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with any @, / or % in the password percent-encoded."
        ) from None
    return make_conninfo("", **{**CONNECTION_DEFAULTS, **given, "client_encoding": "UTF8"})


def reason(error: BaseException) -> str:
    """The driver's first line. Later ones may quote a row."""
    while not isinstance(error, psycopg.Error) and error.__cause__:
        error = error.__cause__
    return str(error).partition("\n")[0]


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
