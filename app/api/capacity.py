"""Sharing one server process between keys, and between small and large requests."""

import asyncio
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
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
    """A pool of threads for one sort of work. A key uses at most `share` of them, so another key finds one free."""

    def __init__(self, name: str, share: int) -> None:
        self._share = share
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self.pool = ThreadPoolExecutor(2 * share, name)

    def turn(self, key_id: str) -> asyncio.Semaphore:
        return self._turns.get(key_id) or self._turns.setdefault(key_id, asyncio.Semaphore(self._share))

    async def run(self, key_id: str, work: Callable[..., T], *arguments: object) -> T:
        async with self.turn(key_id):
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self.pool, copy_context().run, _perform, work, *arguments)


def _perform(work: Callable[..., T], *arguments: object) -> T:
    try:
        return work(*arguments)
    except StopIteration as error:  # A future refuses to carry it, and the request would wait for ever.
        raise RuntimeError("StopIteration") from error
