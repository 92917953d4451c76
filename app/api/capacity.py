"""Sharing one server process between keys, and between small and large requests."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, TypeVar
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

    No key has more than `share` tasks queued either, so when every thread is busy the keys take turns.
    These are not a ThreadPoolExecutor's, whose two futures and their locks cost as much as matching a knuckle.
    """

    def __init__(self, name: str, share: int) -> None:
        self._name, self._share = name, share
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._tasks: SimpleQueue[tuple[Any, ...] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._unfinished = 0

    async def run(self, key_id: str, work: Callable[..., T], *arguments: object) -> T:
        turns = self._turns.get(key_id) or self._turns.setdefault(key_id, asyncio.Semaphore(self._share))
        async with turns:
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, 2 * self._share):
                self._threads.append(threading.Thread(target=self._serve, name=self._name, daemon=True))
                self._threads[-1].start()
            outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            self._tasks.put((outcome, copy_context().run, work, *arguments))
            try:
                return await outcome
            finally:
                self._unfinished -= 1
                del outcome  # An error's traceback holds this frame, and the cycle would keep the pictures alive.

    def close(self) -> None:
        """Wait for the work in hand."""
        for _ in self._threads:
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while task := self._tasks.get():
            _perform(*task)
            del task  # An idle thread keeps no picture.


def _perform(outcome: asyncio.Future[Any], work: Callable[..., Any], *arguments: object) -> None:
    notify = outcome.get_loop().call_soon_threadsafe
    try:
        notify(_settle, outcome, work(*arguments), None)
    except BaseException as error:  # Whatever it is, the request must hear of it, or it would wait for ever.
        notify(_settle, outcome, None, error)
        del outcome


def _settle(outcome: asyncio.Future[Any], result: Any, error: BaseException | None) -> None:
    if outcome.cancelled():
        return
    if error is None:
        outcome.set_result(result)
    else:  # A future refuses to carry StopIteration.
        outcome.set_exception(RuntimeError("StopIteration") if isinstance(error, StopIteration) else error)
