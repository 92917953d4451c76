"""Vectors from a `.npy` file. The header is checked before anything is allocated, and nothing is unpickled."""

import io
import math

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from nearspan.domain import Limits
from nearspan.errors import InvalidRequest, TooLarge, UnsupportedFormat

SIGNATURE = b"\x93NUMPY"


def read_vectors(data: bytes, limits: Limits) -> NDArray[np.float32]:
    """The (n, length) vectors of a file that holds one vector, or one vector to a row."""
    if not data.startswith(SIGNATURE):
        raise UnsupportedFormat("This is no .npy file. Write it with numpy.save, one vector to a row.")
    stream = io.BytesIO(data)
    try:
        major, _ = npy.read_magic(stream)
        shape, fortran_order, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(stream)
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
    if count * dtype.itemsize > len(data) - stream.tell():
        raise InvalidRequest("The .npy file is truncated. Write it again with numpy.save.")
    stored = np.frombuffer(data, dtype, count, stream.tell())
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = stored.reshape(-1, int(shape[-1]), order="F" if fortran_order else "C").astype(np.float32, order="C")
    finite = np.isfinite(vectors).all(axis=1)
    if not finite.all():
        raise InvalidRequest(f"Row {finite.argmin()} holds NaN, infinity or a value past float32's range. Remove it.")
    return vectors
