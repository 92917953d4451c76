"""Large files in and out, with a bar that counts their bytes."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from app.cli.exits import Failure
from app.cli.output import Report, progress
from nearspan.client.targets import writing

STANDARD = "-"


@contextmanager
def output_to(file: str, label: str) -> Iterator[IO[bytes]]:
    """Standard output, or a private file that appears only once it is whole."""
    if file == STANDARD and sys.stdout.isatty():
        raise Failure("This is binary, and standard output is a terminal. Name a file, or pipe it.")
    with (
        writing(sys.stdout.buffer if file == STANDARD else file) as stream,
        progress(label, None, in_bytes=True) as report,
        io.BufferedWriter(_CountedOutput(stream, report)) as counted,
    ):
        yield counted


@contextmanager
def input_from(path: Path, label: str) -> Iterator[IO[bytes]]:
    with progress(label, path.stat().st_size) as report, _CountedInput(path, report) as file:
        yield file


class _CountedOutput(io.RawIOBase):
    def __init__(self, stream: IO[bytes], report: Report) -> None:
        self._stream, self._report, self._written = stream, report, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        count = self._stream.write(data)
        self._written += count
        self._report(self._written)
        return count


class _CountedInput(io.FileIO):
    def __init__(self, path: Path, report: Report) -> None:
        super().__init__(path)
        self._report = report

    def read(self, size: int | None = -1, /) -> bytes:
        self._report(self.tell())
        return super().read(size)
