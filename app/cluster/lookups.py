"""The hot path's queries: one round trip each, awaited on the event loop."""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg

from app.cluster.address import database_errors

CONNECTIONS = 4
DEADLINE_SECONDS = 5.0


class Lookups:
    """Its connections are in autocommit, so no BEGIN or COMMIT travels, and none is tested before it is used."""

    def __init__(self, info: str) -> None:
        self._info = info
        self._idle: list[psycopg.AsyncConnection] = []
        self._turns = asyncio.Semaphore(CONNECTIONS)
        self._failures = 0

    async def first_row(self, sql: bytes, parameters: Mapping[str, Any]) -> Sequence[Any] | None:
        with database_errors():
            failures = self._failures
            async with self._turns:
                if self._idle:
                    try:
                        return await self._ask(self._idle.pop(), sql, parameters)
                    except psycopg.OperationalError:  # A restart has ended the others too. Asking twice is safe.
                        self.close()
                elif failures != self._failures:  # Each request in the queue would wait for its own timeout.
                    raise psycopg.OperationalError("a connection has just failed")
                return await self._ask(await self._connect(), sql, parameters)

    async def _connect(self) -> psycopg.AsyncConnection:
        try:
            return await psycopg.AsyncConnection.connect(self._info, autocommit=True)
        except psycopg.OperationalError:
            self._failures += 1
            raise

    async def _ask(
        self, connection: psycopg.AsyncConnection, sql: bytes, parameters: Mapping[str, Any]
    ) -> Sequence[Any] | None:
        deadline = asyncio.get_running_loop().call_later(DEADLINE_SECONDS, _hang_up, connection)
        try:
            row = await (await connection.execute(sql, parameters, prepare=True, binary=True)).fetchone()
        except BaseException:
            connection.pgconn.finish()
            raise
        finally:
            deadline.cancel()
        self._idle.append(connection)
        return row

    def close(self) -> None:
        while self._idle:
            self._idle.pop().pgconn.finish()


def _hang_up(connection: psycopg.AsyncConnection) -> None:
    """Cancelling the query would wait for the same silent server."""
    with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(connection.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)
