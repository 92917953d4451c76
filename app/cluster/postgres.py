"""The catalogue in PostgreSQL, shared by any number of machines."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

import psycopg
from sqlalchemy import ClauseElement, Connection, Engine, create_engine, func, select, text
from sqlalchemy.exc import ProgrammingError

from app.cluster import schema
from app.cluster.address import SESSION_SETTINGS, connection_info, database_errors, reason
from app.cluster.lookups import Lookups
from app.cluster.vacuum import scrub
from app.errors import CannotStart, StorageUnavailable
from app.storage import ledger
from app.storage.database import Database, Lookup

POOL_SIZE = 6
POOL_SECONDS = 10
MIGRATION_LOCK = int.from_bytes(b"nearspan")


class Postgres(Database):
    """Writers see each commit as it happens, so what they read after a row's lock is current.

    Readers have a pool of their own, which writers that queue for one gallery cannot use up.
    """

    def __init__(self, url: str) -> None:
        self.info = connection_info(url)
        self.engine = self._pool("READ COMMITTED")
        self._readers = self._pool("REPEATABLE READ")
        self._lookups = Lookups(self.info)

    def _pool(self, isolation: str) -> Engine:
        return create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level=isolation,
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=POOL_SECONDS,
            pool_pre_ping=True,
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )

    def _connect(self) -> psycopg.Connection:
        # Nothing is prepared, since a plan that was kept from when a gallery was small would scan it when it is large.
        driver = psycopg.connect(self.info, autocommit=True, prepare_threshold=None)
        driver.execute(SESSION_SETTINGS)
        driver.autocommit = False
        return driver

    def read(self) -> AbstractContextManager[Connection]:
        return _transaction(self._readers)

    def write(self) -> AbstractContextManager[Connection]:
        return _transaction(self.engine)

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        try:
            with self.write() as connection:
                connection.execute(text("SET LOCAL lock_timeout = 0"))
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                schema.require_fit(connection)
                yield connection
                schema.complete(connection)
        except (StorageUnavailable, ProgrammingError) as error:
            # Whoever starts a process may see the addresses that callers may not.
            raise CannotStart(
                f"PostgreSQL cannot be used: {reason(error).rstrip('.')}. Check NEARSPAN_DATABASE_URL."
            ) from error

    def prepare(self, query: ClauseElement) -> Lookup:
        sql = str(query.compile(self.engine)).encode()
        return lambda **parameters: self._lookups.first_row(sql, parameters)

    def scrub(self) -> None:
        with database_errors(), self._connect() as driver:
            driver.autocommit = True
            scrub(driver)

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(text("SELECT version_num FROM alembic_version"))

    def close(self) -> None:
        super().close()
        self._readers.dispose()
        self._lookups.close()


class LedgerDrafts:
    """A draft is the ledger's own entry, committed ahead."""

    def __init__(self, database: Postgres) -> None:
        self._database = database

    def open(self, key: str) -> None:
        # From the readers' pool: the writers' may be used up by those who wait for the caller's lock.
        with self._database.read() as connection:
            ledger.enter(connection, key)

    def close(self, keys: Iterable[str]) -> None:
        """The entry stays."""

    def pending(self) -> set[str]:
        return set()


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    with database_errors(), engine.begin() as connection:
        yield connection
