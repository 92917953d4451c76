"""Timing that is fair to each contender."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import psutil

Item = TypeVar("Item")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def each(work: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    """The seconds for each item, one after another."""
    return [seconds(partial(work, item)) for item in items]


def median(work: Callable[[Item], object], items: Iterable[Item]) -> float:
    return statistics.median(each(work, items))


def together(work: Callable[[Item], object], items: Sequence[Item], clients: int) -> float:
    """The seconds an item, with so many clients sharing them."""
    shares = [items[client::clients] for client in range(clients)]
    with ThreadPoolExecutor(clients) as pool:
        return seconds(lambda: list(pool.map(partial(each, work), shares))) / len(items)


def interleaved(rounds: range, *contenders: Callable[[], float]) -> list[float]:
    """The median of each contender's figure. They take turns, so that a slow spell of the machine's falls on all."""
    figures = [[contender() for contender in contenders] for _ in rounds]
    return [statistics.median(column) for column in zip(*figures, strict=True)]


@contextmanager
def repeating(work: Callable[[], object], pause: float = 0) -> Iterator[None]:
    """Do `work` in another thread, at least once, and again until the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        work()
        while not ended.wait(pause):
            work()

    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(repeat)
        try:
            yield
        finally:
            ended.set()
            repeated.result()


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
