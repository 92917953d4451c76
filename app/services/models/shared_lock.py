"""A lock that many readers share and a writer has alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    def __init__(self) -> None:
        self._turn = threading.Lock()  # A waiting writer holds it, so new readers cannot starve it.
        self._left = threading.Condition(threading.Lock())
        self._readers = 0

    def __enter__(self) -> None:
        with self._turn, self._left:
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._left:
            self._readers -= 1
            self._left.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._turn:
            with self._left:
                self._left.wait_for(lambda: not self._readers)
            yield
