"""The catalogue in SQLite, shared by the processes of one machine."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import ClauseElement, Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from app.errors import StorageFull, StorageUnavailable
from app.storage.database import Database, Lookup
from app.storage.folder import DISK_FULL, RESERVE_BYTES, Folder

BUSY_SECONDS = 10
# A quota or a limit on file size comes as a failed write, and no room for the WAL's index as a failed resize.
NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
PAGE_BYTES = 4096
# The WAL, and the pages that its checkpoint adds to the file, have to fit into the reserve together.
PRAGMAS = (
    "synchronous=FULL",
    "secure_delete=ON",
    "temp_store=MEMORY",
    f"wal_autocheckpoint={RESERVE_BYTES // PAGE_BYTES // 3}",
)


class Sqlite(Database):
    """Writers and checkpoints queue on one file lock.

    That spares them SQLite's polling and its "database is locked", and keeps a checkpoint from racing a writer in
    another process, which can corrupt a WAL database before SQLite 3.51.3.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._for_lookups: sqlite3.Connection | None = None
        self.engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=6,
            max_overflow=-1,
            pool_use_lifo=True,
            paramstyle="named",
            hide_parameters=True,
        )

    def _connect(self) -> sqlite3.Connection:
        # Mode rw: if the file has gone, fail, and do not start an empty catalogue.
        address = f"{self._folder.catalogue.as_uri()}?mode=rw"
        driver = sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        for pragma in PRAGMAS:
            driver.execute(f"PRAGMA {pragma}")
        return driver

    def stored_version(self) -> str | None:
        """The folder's schema version, read without changing the folder."""
        path = self._folder.catalogue
        if not path.exists() or not path.stat().st_size:  # SQLite would delete the WAL of an empty file.
            return None
        with self._reading_only() as driver:
            if not driver.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
                return None
            row = driver.execute("SELECT version_num FROM alembic_version").fetchone()
            return row[0] if row else None

    def stored_galleries(self) -> set[int]:
        """The galleries that the catalogue has or had, read without changing the folder."""
        with self._reading_only() as driver:
            return {row[0] for row in driver.execute("SELECT id FROM galleries UNION SELECT gallery_id FROM jobs")}

    @property
    def _has_wal(self) -> bool:
        return Path(f"{self._folder.catalogue}-wal").exists()

    @contextmanager
    def _reading_only(self) -> Iterator[sqlite3.Connection]:
        # Opening it even to read would make a WAL where there is none.
        address = f"{self._folder.catalogue.as_uri()}?{'mode=ro' if self._has_wal else 'immutable=1'}"
        with self._errors(), closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as driver:
            yield driver

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._folder.lock("write"), self._transaction("BEGIN IMMEDIATE") as connection:
            self._folder.release_reserve_if_needed()
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self._folder.lock("write"):
            # Closing a descriptor of the file would drop this process's SQLite locks on it.
            if not self._folder.catalogue.exists():
                self._folder.catalogue.touch(0o600)
            self._run("PRAGMA journal_mode=WAL")
        with self.write() as connection:
            yield connection

    def prepare(self, query: ClauseElement) -> Lookup:
        sql = str(query.compile(self.engine))

        async def lookup(**parameters: Any) -> Sequence[Any] | None:
            # It takes microseconds and waits for no writer, so a thread or the pool would cost more than it does.
            try:
                self._for_lookups = self._for_lookups or self._connect()
                rows = self._for_lookups.execute(sql, parameters).fetchall()
            except sqlite3.DatabaseError:
                with self._errors():
                    raise
            return rows[0] if rows else None

        return lookup

    def scrub(self) -> None:
        # Deleted rows can outlive even secure_delete, in index pages.
        with self._folder.lock("write"):
            self._run("VACUUM")
        busy = True
        while busy:
            with self._folder.lock("write"):
                busy = self._run("PRAGMA wal_checkpoint(TRUNCATE)") != (0, 0, 0)

    def check(self) -> None:
        # A pooled connection would go on reading a file that has been removed.
        with self._errors(), closing(self._connect()) as driver:
            driver.execute("SELECT version_num FROM alembic_version")

    def close(self) -> None:
        if self._for_lookups:
            self._for_lookups.close()
            self._for_lookups = None
        super().close()

    def copy_to(self, address: str) -> None:
        """Write a snapshot of the live rows, and of nothing that was deleted. It needs no room in the data folder."""
        with ExitStack() as lock:
            lock.enter_context(self._folder.lock("write"))
            with self._reading_only() as driver:
                if self._has_wal:  # Without one, the file is read as immutable, so writers have to wait.
                    lock.close()
                driver.execute("VACUUM INTO ?", [address])

    def _run(self, sql: str) -> Sequence[Any] | None:
        with self._errors(), closing(self.engine.raw_connection()) as pooled, closing(pooled.cursor()) as cursor:
            cursor.execute(sql)
            return cursor.fetchone()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._errors(), self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.DatabaseError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if getattr(cause, "sqlite_errorcode", None) in NO_ROOM:
                self._folder.release_reserve()
                raise StorageFull(DISK_FULL) from error
            if type(cause) in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise StorageUnavailable(f"The catalogue cannot be used: {cause}. Check the data folder.") from error
            raise
