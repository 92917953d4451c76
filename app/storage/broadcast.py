"""Messages from any server process to all that are listening at that moment. None is stored."""

import asyncio
import errno
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Protocol

from app.storage.folder import Folder, disk_errors

MOST_PAUSES, PAUSE_SECONDS = 200, 0.005  # For a listener whose pipe is full.


class Broadcast(Protocol):
    async def send(self, messages: Sequence[bytes]) -> None:
        """Each is one line of text, of less than 4 kB: what a pipe takes whole."""

    def listen(self) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        """What is sent once the block has been entered. It raises `StorageUnavailable` where it may miss some."""


class Pipes:
    """On one machine, each listening process has a named pipe in the data folder.

    What goes through a pipe reaches no disk, only the folder's owner can write to it, and its path may have any length,
    which a Unix socket's may not.
    """

    def __init__(self, folder: Folder) -> None:
        self._place = folder.root / "listeners"
        self._hanging: set[Path] = set()  # These are not waited for again, or they would hold up the others.

    async def send(self, messages: Sequence[bytes]) -> None:
        with disk_errors(), suppress(FileNotFoundError):
            pipes = [pipe for pipe in self._place.iterdir() if not pipe.name.startswith(".")]
            await asyncio.gather(*(self._write(pipe, messages) for pipe in pipes))

    @asynccontextmanager
    async def listen(self) -> AsyncIterator[AsyncIterator[bytes]]:
        pipe, lines = self._place / secrets.token_hex(8), asyncio.StreamReader()
        unopened = pipe.with_name(f".{pipe.name}")  # A sender removes a pipe that nobody reads.
        with disk_errors():
            self._place.mkdir(0o700, exist_ok=True)
            os.mkfifo(unopened, 0o600)
            file = unopened.open("r+b", buffering=0)  # Open for writing too, it does not end when a sender closes it.
            unopened.rename(pipe)
        try:
            loop = asyncio.get_running_loop()
            transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), file)
            with closing(transport):
                yield lines
        finally:
            pipe.unlink(missing_ok=True)

    async def _write(self, pipe: Path, messages: Sequence[bytes]) -> None:
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ENXIO, errno.ENOENT):
                raise
            pipe.unlink(missing_ok=True)  # Its process was killed.
            return
        try:
            for message in messages:
                pauses = 0 if pipe in self._hanging else MOST_PAUSES
                while not _took(descriptor, message + b"\n"):
                    if (pauses := pauses - 1) < 0:
                        self._hanging.add(pipe)
                        return
                    await asyncio.sleep(PAUSE_SECONDS)
                self._hanging.discard(pipe)
        except BrokenPipeError:
            pass  # It has just stopped listening.
        finally:
            os.close(descriptor)


def _took(descriptor: int, line: bytes) -> bool:
    with suppress(BlockingIOError):
        return os.write(descriptor, line) > 0
    return False
