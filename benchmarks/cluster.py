"""A cluster on loopback against the embedded server.

It starts a PostgreSQL and a SeaweedFS of its own, which .ci/install-cluster installs.
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import psycopg

from benchmarks.harness import synthetic
from benchmarks.harness.data import Split, by_subject
from benchmarks.harness.engines import Engines, own_engines
from benchmarks.harness.gallery import Gallery
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, duration, row, table
from benchmarks.harness.server import COMMAND, MEGABYTE, Server, serving
from benchmarks.harness.timing import interleaved, median, seconds

ROUNDS, PROBES = 9, 100
SLOWDOWN = at_most(1.5)
LARGE_SUBJECTS = 20_000
ENROLLED_SINGLY = 200


@dataclass(frozen=True)
class Cluster:
    engines: Engines
    settings: dict[str, str]
    home: Path
    networks: Path | None

    def replica(self) -> Server:
        server = Server(self.home, (), self.networks)
        server.environment |= self.settings
        return server

    def megabytes(self) -> tuple[float, float]:
        """In PostgreSQL, and in the bucket."""
        with psycopg.connect(self.settings["NEARSPAN_DATABASE_URL"]) as connection:
            [(rows,)] = connection.execute("SELECT pg_database_size(current_database())")
        objects = sum(found["size"] for found in self.engines.seaweed.client().list().collect())
        return rows / MEGABYTE, objects / MEGABYTE


@contextmanager
def clustered(networks: Path | None = None) -> Iterator[tuple[Cluster, Server]]:
    """One replica and one worker."""
    with own_engines() as engines, tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        cluster = Cluster(engines, engines.new_storage(), Path(home), networks)
        stack.enter_context(replica := cluster.replica())
        log = stack.enter_context(Path(home, "worker.log").open("wb"))
        worker = stack.enter_context(subprocess.Popen([*COMMAND, "worker"], env=replica.environment, stderr=log))
        stack.callback(worker.terminate)
        yield cluster, replica


def _classifying(gallery: Gallery, split: Split, count: int) -> float:
    bodies = [gallery.body([probe]) for probe in split.probes[:count]]
    return median(partial(gallery.http.send, "POST", f"{gallery.path}/classify"), bodies)


def classify(run: Run) -> None:
    """One probe's time on a replica and on the embedded server."""
    table(
        "One classification",
        f"`auto`, one client. The median of {len(run.repeats(ROUNDS))} alternating rounds of {run.scaled(PROBES)}.",
        *("Gallery", "Embedded", "Replica", "Ratio", *GOAL_COLUMNS),
    )
    # The small gallery of vectors is the worst case, since the query is most of its work.
    splits = [replace(synthetic.vectors(40), title="Vectors"), run.sets.orl(), run.sets.knuckles()]
    with serving() as embedded, clustered() as (_, replica):
        for split in splits:
            galleries = [server.trained(split) for server in (embedded, replica)]
            contenders = [partial(_classifying, gallery, split, run.scaled(PROBES)) for gallery in galleries]
            alone, replicated = interleaved(run.repeats(ROUNDS), *contenders)
            title = f"{split.title}, {len(by_subject(split.enrolled))} subjects"
            row(title, duration(alone), duration(replicated), *SLOWDOWN.cells(replicated / alone, "×", 2))


def large(run: Run) -> None:
    """A gallery of 100,000 samples: its import and training, a new replica, and an erasure."""
    split = synthetic.vectors(run.scaled(LARGE_SUBJECTS) + ENROLLED_SINGLY)
    subjects = list(by_subject(split.enrolled).values())
    imported = [sample for group in subjects[ENROLLED_SINGLY:] for sample in group]
    table(
        f"A gallery of {len(imported):,} samples",
        f"Synthetic vectors of length {synthetic.VECTOR_LENGTH}, five to a subject, `auto`.",
        *("What", "Measured"),
    )
    with clustered() as (cluster, replica):
        gallery, empty = replica.gallery("vector"), cluster.megabytes()[0]
        row("Import", duration(seconds(partial(gallery.job, "import", gallery.packed(imported)))))
        row("Training", duration(seconds(gallery.train)))
        rows, objects = cluster.megabytes()
        row("In PostgreSQL; in the bucket, with one model", f"{rows - empty:.0f} MB; {objects:.0f} MB")
        starts = [_new_replica(cluster, gallery, split) for _ in run.repeats(3)]
        ready, answered = map(statistics.median, zip(*starts, strict=True))
        row("A new replica, from its launch to `/readyz`", duration(ready))
        row("A new replica, from its launch to its first answer", duration(answered))
        row("One classification", duration(_classifying(gallery, split, PROBES)))
        row("The index in each replica", f"{replica.index_megabytes():.0f} MB")
        row("Enrolling one more subject", duration(median(gallery.enroll, subjects[:ENROLLED_SINGLY])))
        row(
            "Deleting a subject, to the end of the erasure",
            duration(seconds(partial(_erase, gallery, imported[0].subject))),
        )


def _new_replica(cluster: Cluster, gallery: Gallery, split: Split) -> tuple[float, float]:
    replica, started = cluster.replica(), time.perf_counter()
    with replica:
        ready = time.perf_counter() - started
        _classifying(replace(gallery, http=replica.http), split, 1)
        return ready, time.perf_counter() - started


def _erase(gallery: Gallery, subject: str) -> None:
    gallery.http.send("DELETE", f"{gallery.path}/subjects/{subject}")
    gallery.settle()


if __name__ == "__main__":
    run_parts(__doc__, [classify, large])
