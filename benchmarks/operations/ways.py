"""One operation, timed in each of the three ways that a user has of asking for it."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import timing
from benchmarks.harness.connection import KEY, Connection
from benchmarks.harness.parts import Run
from benchmarks.harness.report import duration, row, table
from benchmarks.harness.server import Server
from nearspan import Client

MOST_TURNS = 15
ENOUGH_SECONDS = 1.0
UNKNOWN_EXIT = 1
Arguments = Sequence[str | Path]


@dataclass(frozen=True)
class Operation:
    """Each way is called anew for each turn, so one that uses something up can take the next."""

    title: str
    http: Callable[[], object]
    client: Callable[[], object]
    command: Callable[[], Arguments]
    most_turns: int = MOST_TURNS


def client_of(server: Server) -> Client:
    return Client(server.url, KEY, timeout=None)


def every_page(http: Connection, path: str) -> list[Any]:
    items, cursor = [], ""
    while cursor is not None:
        page = http.get(path, limit=1000, cursor=cursor)
        items += page["items"]
        cursor = page["next"]
    return items


def heading(title: str) -> None:
    note = f"Medians of as many turns as fit in {ENOUGH_SECONDS:g} s, from one to {MOST_TURNS}."
    table(
        title,
        f"{note} The command line's times include starting Python.",
        "Operation",
        "HTTP",
        "Client",
        "Command line",
    )


def measure(run: Run, server: Server, operation: Operation) -> None:
    def command() -> None:
        ended = server.command(*operation.command())
        if ended.returncode > UNKNOWN_EXIT or b"Traceback" in ended.stderr:
            raise RuntimeError(f"{ended.args} failed: {ended.stderr.decode()}")

    turns = partial(_median, run.repeats(operation.most_turns))
    row(operation.title, *(duration(turns(way)) for way in (operation.http, operation.client, command)))


def once(title: str, seconds: float) -> None:
    """A row for what the server does by itself, whichever way asked for it."""
    row(title, duration(seconds), "", "")


def _median(turns: range, way: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < len(turns) and sum(times) < ENOUGH_SECONDS:
        times.append(timing.seconds(way))
    return statistics.median(times)
