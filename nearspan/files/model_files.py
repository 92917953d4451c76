"""A model on disk: an `.npz` of plain arrays. Never a pickle, because loading one runs code."""

import json
from collections.abc import Mapping
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from nearspan.core.arrays import Inputs
from nearspan.errors import InvalidRequest, NotTrained

FORMAT = 4
READABLE = 2, 3, FORMAT
FORMAT_ARRAY = "nearspan_format"


def write_model(file: BinaryIO, arrays: Mapping[str, Inputs]) -> None:
    np.savez(file, allow_pickle=False, **arrays, **{FORMAT_ARRAY: np.array(FORMAT)})


def read_model(file: BinaryIO) -> Mapping[str, Inputs]:
    """The arrays, each read from the open file and checked against its CRC when it is asked for."""
    try:
        arrays = NpzFile(file)
    except BadZipFile as error:
        raise InvalidRequest("The file is no saved model, or is cut short. Give one that `save` wrote.") from error
    if (found := int(arrays.get(FORMAT_ARRAY, 1))) not in READABLE:
        raise NotTrained(f"The model has format {found}, and this version reads {FORMAT}. Train it again.")
    return arrays


def json_array(value: Any) -> Inputs:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def json_of(array: Inputs) -> Any:
    return json.loads(array.tobytes())
