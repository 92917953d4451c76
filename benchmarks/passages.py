"""Passages: how long after its answer an event arrives, and what announcing it adds to a request.

The cluster's part starts a PostgreSQL and a SeaweedFS of its own.
"""

import queue
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from benchmarks.harness import synthetic
from benchmarks.harness.connection import KEY, Body
from benchmarks.harness.gallery import Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, duration, row, table
from benchmarks.harness.server import PATIENCE_SECONDS, Server, serving
from benchmarks.harness.timing import interleaved
from nearspan import Client, NearspanError

PASSAGES, FOLLOWERS, ROUNDS, REQUESTS = 200, (1, 6), 5, 300
MILLISECONDS = at_most(250)


@contextmanager
def _following(server: Server, gallery: Gallery, followers: int) -> Iterator[queue.Queue[float]]:
    """The time at which each event reaches each follower. They leave when the gallery is erased."""
    arrivals: queue.Queue[float] = queue.Queue()
    ready = threading.Semaphore(0)

    def follow() -> None:
        with suppress(NearspanError), Client(server.url, KEY) as client:
            for _ in client.follow_passages(gallery.name, on_connect=ready.release):
                arrivals.put(time.perf_counter())

    for _ in range(followers):
        threading.Thread(target=follow, daemon=True).start()
    for _ in range(followers):
        ready.acquire(timeout=PATIENCE_SECONDS)
    yield arrivals
    gallery.http.send("DELETE", gallery.path)


def _gallery(server: Server) -> tuple[Gallery, Body]:
    split = synthetic.vectors(40)
    gallery = server.trained(split)
    return gallery, gallery.body(split.probes[:1])


def _delay(run: Run, asked: Server, followed: Server, title: str) -> None:
    count = run.scaled(PASSAGES)
    note = f"From the answer until the last follower has the event, for {count} passages."
    table(title, note, "Followers", "Median", "95%", "Longest", *GOAL_COLUMNS)
    for followers in FOLLOWERS:
        delays = _delays(asked, followed, followers, count)
        usual, most = statistics.median(delays), statistics.quantiles(delays, n=20, method="inclusive")[-1]
        row(followers, duration(usual), duration(most), *MILLISECONDS.cells(1000 * max(delays), " ms"))


def _delays(asked: Server, followed: Server, followers: int, count: int) -> list[float]:
    (gallery, body), delays = _gallery(asked), []
    with _following(followed, gallery, followers) as arrivals:
        for _ in range(count):
            gallery.http.close()  # Any worker may take the next connection.
            gallery.post("classify", body, source="door")
            answered = time.perf_counter()
            delays.append(max(0, *(arrivals.get(timeout=PATIENCE_SECONDS) - answered for _ in range(followers))))
    return delays


def _cost(run: Run, server: Server, title: str) -> None:
    count, (gallery, body) = run.scaled(REQUESTS), _gallery(server)

    def spent(**query: str) -> float:
        before = server.cpu_seconds()
        for _ in range(count):
            gallery.post("classify", body, **query)
        return (server.cpu_seconds() - before) / count

    note = "The server process's CPU time for one vector, with no sightings kept. The median of alternating rounds."
    table(title, note, "Followers", "Without `source`", "With")
    measure = partial(interleaved, run.repeats(ROUNDS), spent, partial(spent, source="door"))
    row(0, *map(duration, measure()))
    with _following(server, gallery, 1):
        row(1, *map(duration, measure()))


def delay(run: Run) -> None:
    """On one machine, with two workers."""
    with serving("--workers", "2") as server:
        _delay(run, server, server, "The delay of an event, with two workers")


def cost(run: Run) -> None:
    """What a passage adds to the cheapest request."""
    with serving() as server:
        _cost(run, server, "The cost of an event")


def cluster(run: Run) -> None:
    """Both again, from one replica to another."""
    from benchmarks.cluster import clustered

    with clustered() as (running, first):
        second = running.replica()
        with second:
            _delay(run, first, second, "The delay of an event, between replicas")
        _cost(run, first, "The cost of an event in a cluster")


if __name__ == "__main__":
    run_parts(__doc__, [delay, cost], [cluster])
