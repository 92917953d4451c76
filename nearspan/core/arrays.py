"""The core's array types, and the operations on runs of rows that its modules share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Inputs = NDArray[Any]  # uint8 pictures (n, height, width), or float32 vectors (n, length)

SHORTEST = 1e-12


def lengths(x: Floats) -> Floats:
    """The Euclidean length along the last axis, which is kept; never zero."""
    return np.maximum(np.sqrt(np.vecdot(x, x)), SHORTEST)[..., None]


def unit(x: Floats) -> Floats:
    """Scale the last axis to length one. Zero stays zero."""
    return x / lengths(x)


def medians(x: Floats) -> Floats:
    """Along the last axis, which is kept. `np.median` takes ten times as long over a few values."""
    ordered, count = np.sort(x), x.shape[-1]
    return (ordered[..., (count - 1) // 2, None] + ordered[..., count // 2, None]) / 2


def starts_of(counts: Ints) -> Ints:
    """Where each run begins, when runs of these lengths are laid end to end."""
    return counts.cumsum() - counts


def spans(starts: Ints, counts: Ints) -> Ints:
    """The concatenation of `range(start, start + count)` for each run."""
    shifts = (starts - starts_of(counts)).repeat(counts)
    return shifts + np.arange(len(shifts))


def places(labels: Ints) -> Ints:
    """For each item, how many earlier items have the same label."""
    order = np.argsort(labels, kind="stable")
    place = np.empty(len(labels), np.int64)
    place[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return place


def equal_runs(starts: Ints, counts: Ints, most_rows: int = 4096) -> Iterator[Ints]:
    """The rows of all runs, as (runs, length) tables of equally long runs, for batched linear algebra."""
    for count in np.unique(counts):
        chosen = starts[counts == count]
        for part in chunks(len(chosen), most_rows // count):
            yield chosen[part, None] + np.arange(count)


def chunks(total: int, size: int) -> Iterator[slice]:
    """Slices of at most `size`, and at least one, that cover `range(total)`."""
    step = max(int(size), 1)
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def records(**fields: Inputs) -> Inputs:
    """Arrays of one length as one array, whose rows have these named fields."""
    layout = [(name, values.dtype, values.shape[1:]) for name, values in fields.items()]
    rows = np.empty(len(next(iter(fields.values()))), layout)
    for name, values in fields.items():
        rows[name] = values
    return rows
