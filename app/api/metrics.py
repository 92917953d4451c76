"""Prometheus metrics, summed over the workers of one server."""

import multiprocessing
import os
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from app.errors import CannotStart
from app.services.sources import is_online
from app.storage.records import SourceRow
from nearspan.schemas.jobs import JobStatus, JobType

if TYPE_CHECKING:
    from prometheus_client import Metric

Sources = Sequence[tuple[str, SourceRow]]  # Each with its gallery's name.
SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


def shared_folder(supervisor: int) -> Path:
    """Where a supervisor's workers keep their counts. Not the data folder: mapped files fault on a full disk."""
    return Path(tempfile.gettempdir()) / f"nearspan-metrics-{os.getuid()}-{supervisor}"


def _join_siblings() -> Path | None:
    parent = multiprocessing.parent_process()
    if parent is None or parent.pid is None:
        return None
    folder = shared_folder(parent.pid)
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise CannotStart(f"{folder} is somebody else's. Remove it, or set TMPDIR.")
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    return folder


class Metrics:
    def __init__(self) -> None:
        self._shared = _join_siblings()
        # prometheus_client settles at import whether its values are shared.
        from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

        own = self._registry = CollectorRegistry()
        requests = Counter("nearspan_requests", "Requests answered.", ("method", "route", "status"), registry=own)
        durations = Histogram(
            "nearspan_request_seconds", "Time to answer a request.", ("route",), buckets=SECONDS, registry=own
        )
        stages = Histogram(
            "nearspan_stage_seconds", "Time in each stage of recognition.", ("stage",), buckets=SECONDS, registry=own
        )
        probes = Counter("nearspan_probes", "Probes, as named, unknown or error.", ("outcome",), registry=own)
        self.refusals = Counter(
            "nearspan_refusals", "Faces refused as not live, and claims that failed.", ("cause",), registry=own
        )
        self.index_bytes = Gauge(
            "nearspan_index_bytes", "Memory that serving indexes hold.", registry=own, multiprocess_mode="livesum"
        )
        # Finding a series by its labels costs more than counting in it.
        self._requests = cache(requests.labels)
        self._durations, self._stages = cache(durations.labels), cache(stages.labels)
        self._probes = {outcome: probes.labels(outcome) for outcome in ("named", "unknown", "error")}

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._durations(route).observe(seconds)

    def count_probes(self, outcomes: Sequence[str]) -> None:
        for outcome in set(outcomes):
            self._probes[outcome].inc(outcomes.count(outcome))

    def time_stages(self, laps: Mapping[str, float]) -> None:
        for stage, seconds in laps.items():
            self._stages(stage).observe(seconds)

    def exposition(self, jobs: Mapping[tuple[JobType, JobStatus], int], sources: Sources) -> bytes:
        from prometheus_client import CollectorRegistry, generate_latest, multiprocess

        registry = CollectorRegistry()
        registry.register(_Jobs(jobs))
        registry.register(_Sources(sources))
        if self._shared:
            for file in self._shared.glob("gauge_live*.db"):
                if not _alive(int(file.stem.rpartition("_")[2])):
                    file.unlink(missing_ok=True)
            multiprocess.MultiProcessCollector(registry, str(self._shared))  # type: ignore[no-untyped-call]
        else:
            registry.register(self._registry)
        return generate_latest(registry)


class _Jobs:
    """Jobs are counted in the catalogue, which every worker shares."""

    def __init__(self, counts: Mapping[tuple[JobType, JobStatus], int]) -> None:
        self._counts = counts

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import GaugeMetricFamily

        family = GaugeMetricFamily("nearspan_jobs", "Jobs on record.", labels=("type", "status"))
        for labels, count in self._counts.items():
            family.add_metric(labels, count)
        yield family


class _Sources:
    """These are in the catalogue too, so each replica reports all of them."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import GaugeMetricFamily

        names = "gallery", "source", "heartbeats"
        online = GaugeMetricFamily("nearspan_source_online", "Whether a camera or a kiosk is online.", labels=names)
        heard = GaugeMetricFamily("nearspan_source_last_heard_seconds", "When it was last heard from.", labels=names)
        for gallery, source in self._sources:
            labels = gallery, source.name, str(source.heartbeats).lower()
            online.add_metric(labels, is_online(source))
            heard.add_metric(labels, source.last_heard)
        yield from (online, heard)


def _alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
