"""What the catalogue needs from a database, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, ColumnElement, Connection, Delete, Engine, Select, Table, Update

T = TypeVar("T")
Lookup = Callable[..., Awaitable[Sequence[Any] | None]]

# The time that SQLite takes to compile a statement grows with the square of its named parameters.
LONGEST_IN_LIST = 500
ROWS_AT_ONCE = 64


class Database(ABC):
    """Its methods raise `StorageFull` and `StorageUnavailable` in place of the driver's errors."""

    engine: Engine

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is durable once the block ends. Lock a gallery's row before changing what it holds."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A writing transaction that only one process at a time is in."""

    @abstractmethod
    def prepare(self, query: ClauseElement) -> Lookup:
        """Compile a query of the hot path. The result takes its parameters by name and gives the driver's first row."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove what deleted rows have left in the database's files."""

    @abstractmethod
    def check(self) -> None:
        """Raise unless the database can be used."""

    def close(self) -> None:
        self.engine.dispose()


def in_lists(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Pieces of `values` that each fit one `IN (...)`."""
    return (values[start : start + LONGEST_IN_LIST] for start in range(0, len(values), LONGEST_IN_LIST))


def execute_for(
    connection: Connection,
    statement: Select[*tuple[Any, ...]] | Update | Delete,
    column: ColumnElement[Any],
    values: Collection[Any],
) -> list[Any]:
    """Run a statement on the rows whose `column` has one of any number of `values`. Return the rows that it selects."""
    results = (connection.execute(statement.where(column.in_(part))) for part in in_lists(list(values)))
    return [row for result in results if result.returns_rows for row in result]


def insert_rows(connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert plain values through the driver. SQLAlchemy's own handling of each row would double an import's time."""
    # SQLite takes a third less over many rows to a statement, if it need keep no journal to undo half of one.
    verb, mark, most = (
        ("INSERT OR FAIL", "?", ROWS_AT_ONCE) if connection.dialect.name == "sqlite" else ("INSERT", "%s", 1)
    )
    head, marks = f"{verb} INTO {table.name} ({', '.join(columns)}) VALUES", f"({', '.join([mark] * len(columns))})"
    whole = len(rows) - len(rows) % most
    for part, count in ((rows[:whole], most), (rows[whole:], 1)):
        if values := [tuple(chain.from_iterable(part[at : at + count])) for at in range(0, len(part), count)]:
            connection.exec_driver_sql(f"{head} {', '.join([marks] * count)}", values)
