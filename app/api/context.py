"""What one server process gives its requests: the services, places and threads, and metrics."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Self

from app.api.capacity import Lane, Places
from app.api.metrics import Metrics
from app.wiring import Services
from nearspan.core.cpu import usable_cores

MOST_CORES = 8  # More threads would only queue for the interpreter.
STORAGE_THREADS = 16  # For one key, here and among the 40 on which FastAPI runs `def` routes. They mostly wait.
GAUGE_SECONDS = 1.0


@dataclass(frozen=True)
class Lanes:
    """Two lanes, so that a camera's frame never queues behind a batch."""

    small: Lane
    large: Lane


@dataclass(frozen=True)
class Context:
    services: Services
    metrics: Metrics
    places: Places
    recognising: Lanes
    enrolling: Lanes  # Apart, so that a door does not wait behind enrolments that wait for the disk.
    storage: Lane
    streams: Counter[str] = field(default_factory=Counter)  # Open event streams, by key.

    @classmethod
    @contextmanager
    def open(cls, services: Services) -> Iterator[Self]:
        cores, stopping = min(usable_cores(), MOST_CORES), threading.Event()
        with ExitStack() as stack:

            def lane(name: str, share: int = cores) -> Lane:
                return stack.enter_context(closing(Lane(name, share)))

            context = cls(
                services,
                Metrics(),
                Places(services.settings.queue_size),
                recognising=Lanes(lane("recognising"), lane("recognising-large")),
                enrolling=Lanes(lane("enrolling"), lane("enrolling-large")),
                storage=lane("storage", STORAGE_THREADS),
            )
            threading.Thread(target=context._report_memory, args=(stopping,), name="gauges", daemon=True).start()
            stack.callback(stopping.set)
            yield context

    def _report_memory(self, stopping: threading.Event) -> None:
        """Any worker may be the one that is scraped, so each keeps its own share current."""
        while not stopping.wait(GAUGE_SECONDS):
            self.metrics.index_bytes.set(self.services.indexes.nbytes)
