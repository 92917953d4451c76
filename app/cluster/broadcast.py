"""The broadcast in a cluster: PostgreSQL's notifications, which are in no table and not in the write-ahead log."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

import psycopg
from sqlalchemy import ARRAY, Text, bindparam, func, literal_column, select

from app.cluster.address import SESSION_SETTINGS, database_errors
from app.cluster.postgres import Postgres

CHANNEL = "nearspan_passages"
NOTIFY = select(func.pg_notify(literal_column(f"'{CHANNEL}'"), func.unnest(bindparam("messages", type_=ARRAY(Text)))))


class Notifications:
    def __init__(self, database: Postgres) -> None:
        self._info, self._notify = database.info, database.prepare(NOTIFY)

    async def send(self, messages: Sequence[bytes]) -> None:
        await self._notify(messages=[message.decode() for message in messages])

    @asynccontextmanager
    async def listen(self) -> AsyncIterator[AsyncIterator[bytes]]:
        with database_errors():
            async with await psycopg.AsyncConnection.connect(self._info, autocommit=True) as connection:
                await connection.execute(f"{SESSION_SETTINGS}; LISTEN {CHANNEL}")
                async with aclosing(connection.notifies()) as notices:
                    yield (notice.payload.encode() async for notice in notices)
