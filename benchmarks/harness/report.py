"""Markdown tables, printed a row at a time, with each figure beside what it must reach."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

GOAL_COLUMNS = ("Must", "Aim", "Verdict")
LIBRARIES = ("nearspan", "numpy", "pillow", "opencv-contrib-python-headless", "scikit-learn", "faiss-cpu")


@dataclass(frozen=True)
class Goal:
    """A floor for a figure and an aim beyond it, or with `ceiling` a most and an aim under it. Either may be absent."""

    must: float | None = None
    aim: float | None = None
    ceiling: bool = False

    def cells(self, value: float, unit: str = "", digits: int = 1) -> tuple[str, ...]:
        """The figure, then the `GOAL_COLUMNS`."""
        sign = "≤" if self.ceiling else "≥"
        bounds = ("" if bound is None else f"{sign} {round(bound, 2):,g}{unit}" for bound in (self.must, self.aim))
        return f"{value:,.{digits}f}{unit}", *bounds, self.verdict(value)

    def verdict(self, value: float) -> str:
        if self.must is not None and not self._reaches(value, self.must):
            return "**missed**"
        if self.aim is not None and self._reaches(value, self.aim):
            return "aim met"
        return "" if self.must is None else "met"

    def _reaches(self, value: float, bound: float) -> bool:
        return value <= bound if self.ceiling else value >= bound


def at_most(must: float | None, aim: float | None = None) -> Goal:
    return Goal(must, aim, ceiling=True)


def table(title: str, note: str, *columns: str) -> None:
    print(f"\n### {title}\n\n{note}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds: float) -> str:
    """To about three figures."""
    value, unit = (1000 * seconds, "ms") if seconds < 1 else (seconds, "s")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def hardware() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}, "
        f"load {psutil.getloadavg()[0]:.1f} at the start. Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
        + "."
    )
