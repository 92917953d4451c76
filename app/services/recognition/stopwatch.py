"""Where one request's time goes, for the metrics."""

import time
from dataclasses import dataclass, field


@dataclass(slots=True)
class Stopwatch:
    laps: dict[str, float] = field(default_factory=dict)  # Seconds in each stage.
    _last: float = field(default_factory=time.perf_counter)

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now
