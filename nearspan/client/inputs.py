"""Paths, bytes, pictures and arrays as a request's body. Pillow loads only if it is given pixels."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

from nearspan.client.options import Archive

# Above this a picture is compressed, to stay under the server's limit. Below it, that would only cost time.
MOST_UNCOMPRESSED_PIXELS = 4_000_000


class Array(Protocol):
    """A numpy array or a Pillow image."""

    @property
    def __array_interface__(self) -> Any: ...


Input: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Array | Iterable[float]
Inputs: TypeAlias = Input | Iterable[Input]
File = tuple[str, bytes]


def body_of(inputs: Inputs, **fields: str) -> dict[str, Any]:
    """The arguments that make httpx send pictures as a form, or vectors as JSON."""
    items = list(_items(inputs))
    files = [("files", item) for item in items if isinstance(item, tuple)]
    if not items:
        raise ValueError("There is nothing to send. Give one or more pictures or vectors.")
    if len(files) == len(items):
        return {"data": fields, "files": files}
    if files:
        raise ValueError("Send pictures or vectors, not both. An array is a picture if it is uint8 or uint16.")
    # Unlike httpx's own encoder this lets NaN through, for the server to say which vector has it.
    content = json.dumps({**fields, "vectors": items}, separators=(",", ":"), default=float)
    return {"content": content, "headers": {"Content-Type": "application/json"}}


def file_name(path: str | os.PathLike[str]) -> str:
    """A path's last part, fit for a header even where the file system's name is not UTF-8."""
    return os.fsencode(Path(path).name).decode(errors="replace")


def opened(source: Archive, default_name: str, stack: ExitStack) -> tuple[str, IO[bytes]]:
    """A large file's name and its open stream, which can be read again."""
    if isinstance(source, str | os.PathLike):
        return file_name(source), stack.enter_context(Path(source).open("rb"))
    if isinstance(source, bytes):
        return default_name, io.BytesIO(source)
    if not source.seekable():
        raise ValueError(f"The {default_name} must be a file, not a pipe: it may have to be sent again.")
    name = getattr(source, "name", None)
    return file_name(name) if isinstance(name, str | os.PathLike) else default_name, source


def _items(given: Any) -> Iterator[File | list[float]]:
    if isinstance(given, str | os.PathLike):
        yield file_name(given), Path(given).read_bytes()
    elif isinstance(given, bytes | bytearray | memoryview):
        yield "picture", bytes(given)
    elif hasattr(given, "read"):
        name = getattr(given, "name", None)
        yield file_name(name) if isinstance(name, str) else "picture", given.read()
    elif hasattr(given, "getbands"):
        yield _encoded(given)
    elif hasattr(given, "ndim"):
        yield from _array_items(given)
    else:
        parts = list(given)
        if parts and isinstance(parts[0], Real):
            yield parts
        else:
            for part in parts:
                yield from _items(part)


def _array_items(array: Any) -> Iterator[File | list[float]]:
    if array.ndim == 1:
        yield array.tolist()
    elif str(array.dtype) not in ("uint8", "uint16"):
        if array.ndim != 2:
            raise ValueError(f"A {array.ndim}-dimensional {array.dtype} array is no vectors. A picture must be uint8.")
        yield from array.tolist()
    elif array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4)):
        from PIL import Image

        yield _encoded(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))
    else:
        for picture in array:
            yield from _array_items(picture)


def _encoded(image: Any) -> File:
    from PIL import ImageOps

    upright, file = ImageOps.exif_transpose(image), io.BytesIO()
    if "transparency" in upright.info:
        upright = upright.convert("RGBA")
    if upright.mode in ("L", "RGB") and upright.width * upright.height <= MOST_UNCOMPRESSED_PIXELS:
        upright.save(file, "PPM")
    else:
        upright.save(file, "TIFF", compression="tiff_adobe_deflate")
    return file_name(getattr(image, "filename", None) or "picture"), file.getvalue()
