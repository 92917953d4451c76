"""What the parts share: the networks, and one core for each contender."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from nearspan.faces import Networks, default_folder


def networks() -> Networks:
    if (opened := Networks.open()) is None:
        raise SystemExit(f"There are no networks in {default_folder()}. Set NEARSPAN_NETWORKS_DIR, or fetch them.")
    return opened


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and every process that it starts, on one core. macOS has no way to, and uses them all."""
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        yield
        return
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[:1])
    try:
        yield
    finally:
        process.cpu_affinity(cores)
