"""Vectors from a `.npy` file. The header is checked before anything is allocated, and nothing is unpickled."""

import io
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from nearspan.core.domain import Limits
from nearspan.errors import InvalidRequest, TooLarge, UnsupportedFormat
from nearspan.files.signatures import NPY_SIGNATURE

LONGEST_HEADER = 10_012  # numpy reads none that is longer.


def read_vectors(data: bytes, limits: Limits) -> NDArray[np.float32]:
    """The (n, length) vectors of a file that holds one vector, or one vector to a row."""
    if not data.startswith(NPY_SIGNATURE):
        raise UnsupportedFormat("This is no .npy file. Write it with numpy.save, one vector to a row.")
    length_bytes = 2 if data[6:7] == b"\1" else 4
    start = 8 + length_bytes + int.from_bytes(data[8 : 8 + length_bytes], "little")
    try:
        shape, fortran_order, dtype = _header(data[: min(start, LONGEST_HEADER)])
    except Exception as error:  # The header is parsed as a Python literal, which fails in many ways.
        raise InvalidRequest("The .npy file's header is damaged. Write it again with numpy.save.") from error
    if dtype.kind not in "fiub":
        raise InvalidRequest(f"The array holds {dtype.name}, not real numbers. Save it as float32.")
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise InvalidRequest(f"The array has the shape {shape}. Save one vector, or one vector to a row.")
    if shape[-1] > limits.vector_length:
        raise TooLarge(
            f"The vectors have {shape[-1]:,} values, and the limit is {limits.vector_length:,}. Reduce them first."
        )
    count = math.prod(shape)
    if count * dtype.itemsize > len(data) - start:
        raise InvalidRequest("The .npy file is truncated. Write it again with numpy.save.")
    stored = np.frombuffer(data, dtype, count, start).reshape(-1, shape[-1], order="F" if fortran_order else "C")
    if dtype == np.float32:
        vectors = np.ascontiguousarray(stored)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            vectors = stored.astype(np.float32, order="C")
    if not np.isfinite(vectors).all():
        row = np.isfinite(vectors).all(axis=1).argmin()
        raise InvalidRequest(f"Row {row} holds NaN, infinity or a value past float32's range. Remove it.")
    return vectors


@lru_cache(maxsize=256)  # An archive's files share a few headers, and parsing one takes longer than all the rest.
def _header(data: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    stream = io.BytesIO(data)
    major, _ = npy.read_magic(stream)
    shape, fortran_order, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(stream)
    return tuple(map(int, shape)), fortran_order, dtype
