"""Work that goes on after its request: imports, training, evaluations and erasures."""

from dataclasses import dataclass
from typing import Any, Literal

JobType = Literal["import", "train", "evaluate", "erase"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


@dataclass(frozen=True)
class JobReport:
    id: str
    type: JobType
    status: JobStatus
    gallery: str | None
    automatic: bool
    request: dict[str, Any] | None
    progress: float
    result: dict[str, Any] | None
    error: dict[str, Any] | None
    created: float
    finished: float | None
