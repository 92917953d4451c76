"""What one server process gives its requests: the services, a bounded share of the cores, and metrics."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Self, TypeVar

from app.api.metrics import Metrics
from app.wiring import Services

T = TypeVar("T")
MOST_THREADS = 8  # More would only queue for the interpreter.
GAUGE_SECONDS = 1.0


@dataclass
class Context:
    services: Services
    metrics: Metrics
    recognising: ThreadPoolExecutor
    enrolling: ThreadPoolExecutor  # Apart, so that a door does not wait behind enrolments that wait for the disk.
    in_flight: int = 0  # Requests that are being worked on. Only the event loop touches it.

    @classmethod
    @contextmanager
    def open(cls, services: Services) -> Iterator[Self]:
        threads, stopping = min(os.cpu_count() or 1, MOST_THREADS), threading.Event()
        with (
            ThreadPoolExecutor(threads, "recognising") as recognising,
            ThreadPoolExecutor(threads, "enrolling") as enrolling,
        ):
            context = cls(services, Metrics(), recognising, enrolling)
            threading.Thread(target=context._report_memory, args=(stopping,), name="gauges", daemon=True).start()
            try:
                yield context
            finally:
                stopping.set()

    def _report_memory(self, stopping: threading.Event) -> None:
        """Any worker may be the one that is scraped, so each keeps its own share current."""
        while not stopping.wait(GAUGE_SECONDS):
            self.metrics.index_bytes.set(self.services.indexes.nbytes)


async def compute(pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(pool, copy_context().run, work, *arguments)
