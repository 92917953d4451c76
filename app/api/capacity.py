"""Sharing one server process between keys, and between small and large requests."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import TypeVar
from weakref import WeakValueDictionary

from app.errors import Busy

T = TypeVar("T")


class Places:
    """The requests in hand. One key may fill every place, but that does not keep another from its equal share."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: Counter[str] = Counter()  # Only the event loop touches it.

    def take(self, key_id: str) -> None:
        held = self._held[key_id]
        if held and self._held.total() >= self._size and held >= self._size // len(self._held):
            raise Busy("This key has too many requests in hand. Try again in a moment.")
        self.resume(key_id)

    def resume(self, key_id: str) -> None:
        """Take a place for a request that was admitted before, however full the server is."""
        self._held[key_id] += 1

    def release(self, key_id: str) -> None:
        self._held[key_id] -= 1
        if not self._held[key_id]:
            del self._held[key_id]


class Lane:
    """Threads for one sort of work. A key uses at most `share` of them, so another key finds one free.

    They take their work from a bare queue: an executor's futures and locks would double what handing it over costs.
    """

    def __init__(self, name: str, share: int) -> None:
        self._name, self._share = name, share
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._waiting: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._unfinished = 0  # Only the event loop touches it.

    def turn(self, key_id: str) -> asyncio.Semaphore:
        return self._turns.get(key_id) or self._turns.setdefault(key_id, asyncio.Semaphore(self._share))

    async def run(self, key_id: str, work: Callable[..., T], *arguments: object) -> T:
        async with self.turn(key_id):
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, 2 * self._share):
                self._threads.append(threading.Thread(target=self._serve, name=self._name, daemon=True))
                self._threads[-1].start()
            done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            self._waiting.put(partial(copy_context().run, self._perform, done, work, arguments))
            return await done

    def close(self) -> None:
        """Wait for the work in hand, and end the threads."""
        for _ in self._threads:
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while task := self._waiting.get():
            task()
            del task  # An idle thread must not keep the last request's pictures.

    def _perform(self, done: asyncio.Future[T], work: Callable[..., T], arguments: Sequence[object]) -> None:
        try:
            outcome = partial(done.set_result, work(*arguments))
        except StopIteration:  # A future refuses to carry it, and the request would wait for ever.
            outcome = partial(done.set_exception, RuntimeError("StopIteration"))
        except BaseException as error:
            outcome = partial(done.set_exception, error)
        with suppress(RuntimeError):  # The loop has been closed.
            done.get_loop().call_soon_threadsafe(self._finish, done, outcome)

    def _finish(self, done: asyncio.Future[T], outcome: Callable[[], None]) -> None:
        self._unfinished -= 1
        if not done.cancelled():
            outcome()
