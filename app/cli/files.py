"""The files that a command was given, found and read for sending."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.cli.exits import Failure
from nearspan.core.domain import MIB, Limits
from nearspan.files.entries import Content, clean_path, content_of

# Small enough for a bar to move and for little to be lost to Ctrl-C, and large enough that requests cost little.
BATCH_FILES, BATCH_BYTES, BATCH_VALUES = 32, 24 * MIB, 1_000_000
BATCH_VECTORS = 2000
UNREADABLE = "unreadable_file"


@dataclass(frozen=True)
class Found:
    """`name` is the file's path from the folder that was given, that folder included."""

    path: Path
    name: str
    content: Content
    named: bool  # on the command line, so that it is not passed over in silence


def find(paths: Iterable[Path]) -> list[Found]:
    """The files given, and those in the folders given, in order of name."""
    found = []
    for path in paths:
        if path.is_dir():
            top = Path(os.path.normpath(path.absolute())).name.lstrip(".")  # A folder that is asked for is not hidden.
            for file in _walk(path, frozenset()):
                inner = file.relative_to(path).as_posix()
                found.append(Found(file, _name(f"{top}/{inner}"), content_of(inner, partial(_start, file)), False))
        else:
            path.stat()
            found.append(Found(path, _name(path.name), content_of(path.name, partial(_start, path)), True))
    return found


def wanted(found: Sequence[Found], vectors: bool) -> list[Path]:
    """The files that were named, and the pictures or `.npy` files of the folders."""
    paths = [file.path for file in found if file.named or file.content == ("vectors" if vectors else "picture")]
    if not paths:
        raise Failure(f"There are no {'.npy files' if vectors else 'pictures'} there.")
    return paths


def batches(paths: Sequence[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    total = 0
    for path in paths:
        size = path.stat().st_size if path.exists() else 0
        if batch and (len(batch) == BATCH_FILES or total + size > BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(path)
        total += size
    if batch:
        yield batch


def vector_batches(path: Path) -> list[Any]:
    """A `.npy` file's rows, a request's worth at a time."""
    from nearspan.files.npy import read_vectors

    vectors = read_vectors(path.read_bytes(), Limits(vector_length=BATCH_VALUES))
    rows = min(BATCH_VECTORS, BATCH_VALUES // vectors.shape[1])
    return [vectors[start : start + rows] for start in range(0, len(vectors), rows)]


def why_unreadable(path: Path) -> str | None:
    if not path.is_file():
        return "No such file, or a link that leads to none."
    return None if os.access(path, os.R_OK) else "Permission denied."


def _name(path: str) -> str:
    """As the server reads it, even where the file system's name is not UTF-8."""
    return clean_path(os.fsencode(path).decode(errors="replace"))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, but not round in a circle."""
    if (real := folder.resolve()) not in above:
        for path in sorted(folder.iterdir()):
            if path.is_dir():
                yield from _walk(path, above | {real})
            else:
                yield path


def _start(path: Path) -> bytes:
    if why_unreadable(path):
        return b""
    with path.open("rb") as file:
        return file.read(io.DEFAULT_BUFFER_SIZE)
