"""Attendance: a month and a quarter of 1,000 people, by each interface. It needs no data and no networks."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from app.storage import galleries, sightings
from app.storage.database import Database
from app.storage.folder import Folder
from app.storage.records import DAY_SECONDS, SightingRow
from app.storage.sqlite import Sqlite
from benchmarks.harness import synthetic
from benchmarks.harness.connection import KEY, as_json
from benchmarks.harness.gallery import Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import duration, row, table
from benchmarks.harness.server import Server, serving
from benchmarks.harness.timing import seconds
from nearspan import Client
from nearspan.schemas.attendance import LONGEST_PAGE
from nearspan.schemas.sightings import Direction

STAFF, DAYS, MONTH, ROUNDS, MANY = 1000, 90, 31, 3, 1_000_000
PUNCHES: dict[int, Direction] = {8: "in", 12: "out", 13: "in", 17: "out"}  # By the hour.
Seen = tuple[float, int, Direction | None]  # When, which subject, and which way.


def _punches(start: float, staff: int) -> list[Seen]:
    """Everybody, on five days in seven."""
    draw = np.random.default_rng(0)
    return [
        (start + day * DAY_SECONDS + hour * 3600 + late, subject, direction)
        for day in range(DAYS)
        if day % 7 < 5
        for hour, direction in PUNCHES.items()
        for subject, late in enumerate(draw.uniform(0, 1200, staff).round(3).tolist(), 1)
    ]


def _cameras(start: float, staff: int) -> list[Seen]:
    """At any hour and with no direction: eleven a day each."""
    draw, count = np.random.default_rng(0), MANY * staff // STAFF
    times = draw.uniform(start, start + DAYS * DAY_SECONDS, count).round(3).tolist()
    return [(moment, who, None) for moment, who in zip(times, draw.integers(1, staff + 1, count).tolist(), strict=True)]


def _fill(database: Database, name: str, seen: Sequence[Seen]) -> None:
    """Straight into the catalogue."""
    first = time.time_ns() // 1000 - len(seen)
    rows = [
        SightingRow(first + place, who, None, "door", moment, moment + 2, 5.0, direction)
        for place, (moment, who, direction) in enumerate(sorted(seen, key=lambda one: one[0]))
    ]
    with database.write() as connection:
        gallery = galleries.by_name(connection, name)
        sightings.add(connection, gallery.id, rows)
        galleries.count_sightings(connection, gallery, first + len(rows))


def _all_pages(gallery: Gallery, **query: Any) -> None:
    cursor = ""
    while cursor is not None:
        cursor = gallery.http.get(f"{gallery.path}/attendance", cursor=cursor, **query)["next"]


def _listed(server: Server, name: str, **query: Any) -> None:
    with Client(server.url, KEY) as client:
        list(client.attendance(name, **query))


def _command(server: Server, *arguments: str) -> None:
    server.command(*arguments).check_returncode()


def _measure(run: Run, server: Server, database: Database, title: str) -> None:
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
    since, until = (f"{start + timedelta(days=day):%Y-%m-%d}" for day in (29, 28 + MONTH))
    month = {"since": since, "until": until, "timezone": "Europe/Berlin"}
    for label, make in (("Four punches a working day", _punches), ("Eleven sightings a day", _cameras)):
        gallery = server.trained(synthetic.vectors(run.scaled(STAFF), takes=2))
        gallery.http.send("PATCH", gallery.path, as_json({"keep_sightings_days": DAYS + 2}))
        _fill(database, gallery.name, seen := make(start.timestamp(), run.scaled(STAFF)))
        table(f"{title}: {label}", f"{len(seen):,} sightings in {DAYS} days.", "Request", "Time")
        get, path = partial(gallery.http.send, "GET"), f"{gallery.path}/attendance"
        command = partial(_command, server, "attendance", gallery.name, *(f"--{k}={v}" for k, v in month.items()))
        person = f"{gallery.path}/subjects/{gallery.http.get(f'{gallery.path}/subjects')['items'][0]['name']}"
        asked: dict[str, Callable[[], object]] = {
            "A day as CSV": partial(get, f"{path}.csv", **month | {"until": since}),
            "A month's totals": partial(get, f"{path}/totals", **month),
            "A month as CSV": partial(get, f"{path}.csv", **month),
            "A month as xlsx": partial(get, f"{path}.xlsx", **month),
            "A month as one page": partial(_all_pages, gallery, limit=LONGEST_PAGE, **month),
            "A month in pages of 1,000": partial(_all_pages, gallery, limit=1000, **month),
            "A month through the client": partial(_listed, server, gallery.name, **month),
            "A month on the command line": command,
            "A month's totals on the command line": partial(command, "--totals"),
            f"{DAYS} days as CSV": partial(get, f"{path}.csv"),
            f"A person's own data, with {DAYS} days": partial(get, f"{person}/export"),
        }
        for request, work in asked.items():
            row(request, duration(median(seconds(work) for _ in run.repeats(ROUNDS))))


def machine(run: Run) -> None:
    """On one machine."""
    with serving() as server, closing(Sqlite(Folder(server.home / "data"))) as database:
        _measure(run, server, database, "One machine")


def cluster(run: Run) -> None:
    """On a replica."""
    from app.cluster.postgres import Postgres
    from benchmarks.cluster import clustered

    with clustered() as (running, replica), closing(Postgres(running.settings["NEARSPAN_DATABASE_URL"])) as database:
        _measure(run, replica, database, "A cluster")


if __name__ == "__main__":
    run_parts(__doc__, [machine], [cluster])
