"""Which work is too brief to be worth a thread.

Handing a knuckle to a thread and back adds a sixth to its time (`python -m benchmarks.speed classifying`). So work
runs on the event loop where its time is known beforehand: the same work has just been brief, and its input is small.
"""

import asyncio
import re
import time
from collections.abc import Callable, Hashable
from typing import TypeVar

from app.api.capacity import Lane
from app.services.galleries.uploads import Upload
from app.services.recognition.probes import Sent

T = TypeVar("T")
BRIEF_SECONDS = 0.005
TURN_SECONDS = 0.01  # The most that such work takes of one turn of the loop, however many requests it has brought.
MOST_REMEMBERED = 1024
SMALL_BYTES, SMALL_PIXELS = 64 * 1024, 2**18
_JPEG_SIZE = re.compile(rb"\xff(?=[\xc0-\xc3\xc5-\xc7\xc9-\xcb\xcd-\xcf\xde].{3}(..)(..))", re.DOTALL)
_PNG_SIZE = re.compile(rb"IHDR(?=(....)(....))", re.DOTALL)


class Pacer:
    def __init__(self) -> None:
        self._brief: set[Hashable] = set()
        self._spent = 0.0  # In this turn of the loop.

    async def run(self, sort: Hashable, lane: Lane, key_id: str, work: Callable[..., T], *arguments: object) -> T:
        """Do work that takes as long as any other of its `sort`. None is for work that cannot be foreseen."""
        at_once = sort in self._brief and self._spent < TURN_SECONDS
        self._brief.discard(sort)  # Until it has proved brief again.
        result, seconds = _timed(work, *arguments) if at_once else await lane.run(key_id, _timed, work, *arguments)
        if at_once:
            asyncio.get_running_loop().call_soon(self._next_turn)
            self._spent += seconds
        if sort is not None and seconds < BRIEF_SECONDS:
            if len(self._brief) >= MOST_REMEMBERED:
                self._brief.clear()
            self._brief.add(sort)
        return result

    def _next_turn(self) -> None:
        self._spent = 0.0


def _timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def is_small(sent: Sent) -> bool:
    """Whether this is one vector, or one picture of few pixels. A small file can hold very many."""
    if len(sent) != 1 or not isinstance(upload := sent[0], Upload):
        return len(sent) == 1
    if upload.size > SMALL_BYTES:
        return False
    # Every size that the file names, its thumbnail's too. Pillow would take longer over the header than a thread does.
    data = upload.read()
    pattern = {b"\xff\xd8": _JPEG_SIZE, b"\x89P": _PNG_SIZE}.get(data[:2])
    sizes = pattern.findall(data) if pattern else []
    return bool(sizes) and all(int.from_bytes(one) * int.from_bytes(other) <= SMALL_PIXELS for one, other in sizes)
