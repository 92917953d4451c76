"""The command line of a benchmark that is made of named parts."""

import argparse
import inspect
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.data import Sample, Sets, shuffled
from benchmarks.harness.report import duration, hardware


@dataclass(frozen=True)
class Run:
    """Where the data is, and how much of the work to do."""

    sets: Sets
    most_repeats: int | None
    scale: float

    def repeats(self, usual: int) -> range:
        return range(min(usual, self.most_repeats or usual))

    def scaled(self, usual: int, least: int = 2) -> int:
        return max(round(usual * self.scale), least)

    def some(self, samples: Sequence[Sample], usual: int | None = None, seed: int = 0) -> list[Sample]:
        """A seeded choice: `usual` of them in a full run, or all."""
        return shuffled(samples, seed)[: self.scaled(usual or len(samples))]


Part = Callable[[Run], None]


def run_parts(description: str | None, usual: Sequence[Part], optional: Sequence[Part] = ()) -> None:
    """A part is named after its function, and described by its docstring's first line."""
    parts = {part.__name__: part for part in (*usual, *optional)}
    listed = [
        f"  {name:<13}{'(only if named) ' if part in optional else ''}{(inspect.getdoc(part) or '').splitlines()[0]}"
        for name, part in parts.items()
    ]
    parser = argparse.ArgumentParser(
        description=description,
        epilog="\n".join(["parts:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--only", nargs="+", choices=parts, metavar="PART", help="run just these parts")
    parser.add_argument("--repeats", type=int, metavar="N", help="at most so many splits or rounds")
    parser.add_argument("--scale", type=float, default=1, help="the share of probes and of synthetic subjects to use")
    arguments = parser.parse_args()
    if arguments.scale <= 0 or (arguments.repeats is not None and arguments.repeats < 1):
        parser.error("--repeats and --scale must be above zero")
    run = Run(Sets(arguments.data.resolve()), arguments.repeats, arguments.scale)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that the server is stopped too.
    print(hardware())
    if run.most_repeats or run.scale != 1:
        print("\nThis run is not of the usual size, so its verdicts are only a guide.")
    for name in arguments.only or [part.__name__ for part in usual]:
        started = time.perf_counter()
        parts[name](run)
        print(f"\nPart `{name}` took {duration(time.perf_counter() - started)}.", flush=True)
