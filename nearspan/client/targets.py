"""Where a download goes: a stream, or a file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

Target: TypeAlias = str | os.PathLike[str] | IO[bytes]


@contextmanager
def writing(target: Target) -> Iterator[IO[bytes]]:
    """A stream as it is. A file is private to its owner, and appears only once it is whole."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target)
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as device:
            yield device
        return
    try:
        handle, draft = tempfile.mkstemp(".part", ".nearspan-", path.resolve().parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path.resolve())
    finally:
        Path(draft).unlink(missing_ok=True)
