"""Reading a `.mat` file in a process of its own, because scipy's compiled parser can crash on a damaged one.

That process runs this file as a script, so it imports nothing of nearspan's.
"""

import io
import math
import subprocess
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SIGNATURE, HDF5_SIGNATURE = b"MATLAB ", b"MATLAB 7.3"


class Variables(NamedTuple):
    names: list[str]  # of all that the file has
    size: int  # the bytes that the wanted ones would take as doubles
    arrays: dict[str, NDArray[Any]]  # the wanted ones, unless they are too large


def read_variables(data: bytes, wanted: Iterable[str], most_bytes: int) -> Variables:
    """A sparse array is filled in, and a cell array gives what its cells hold."""
    line = [sys.executable, "-P", __file__, str(most_bytes), *wanted]
    answer = subprocess.run(line, input=data, capture_output=True, check=True).stdout
    arrays = dict(np.load(io.BytesIO(answer), allow_pickle=False))
    return Variables(arrays.pop("_names").tolist(), int(arrays.pop("_size")), arrays)


def _plain(array: Any) -> NDArray[Any]:
    if hasattr(array, "toarray"):
        array = array.tocsc()
        array.check_format()  # Nothing else keeps its indices within it.
        return array.toarray()
    if array.dtype != object:
        return array
    # A cell that holds no single number or text is left empty, and is refused as a label.
    cells = [cell.item() if cell.size == 1 and not cell.dtype.hasobject else "" for cell in array.ravel()]
    return np.array(cells).reshape(array.shape)


def _answer(most_bytes: int, wanted: list[str]) -> None:
    from scipy.io import loadmat, whosmat

    file = io.BytesIO(sys.stdin.buffer.read())
    shapes = {name: shape for name, shape, _ in whosmat(file)}
    present = [name for name in wanted if name in shapes]
    size = sum(math.prod(map(float, shapes[name])) for name in present) * np.dtype(float).itemsize
    loaded = loadmat(file, variable_names=present) if present and size <= most_bytes else {}
    arrays = {name: _plain(loaded[name]) for name in present if name in loaded}
    np.savez(sys.stdout.buffer, allow_pickle=False, _names=np.array([*shapes], str), _size=size, **arrays)


if __name__ == "__main__":
    _answer(int(sys.argv[1]), sys.argv[2:])
