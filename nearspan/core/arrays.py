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
LANES = 8  # float32 values in a vector register


def lengths(x: Floats) -> Floats:
    """The Euclidean length along the last axis, which is kept; never zero."""
    return np.maximum(np.sqrt(np.vecdot(x, x)), SHORTEST)[..., None]


def unit(x: Floats) -> Floats:
    """Scale the last axis to length one. Zero stays zero."""
    return x / lengths(x)


def product(few: Floats, many: Floats) -> Floats:
    """`few @ many` for stacks of matrices, in the form that BLAS is quickest at.

    It takes a third longer over 15 rows than over 16, so rows are added. With AVX-512 it takes nearly twice as long
    where the few are on the left, so the product is taken transposed.
    """
    stacks, count, length = few.shape
    if count % LANES <= 2 or not LANES < count < LANES**2:
        return few @ many
    padded = np.zeros((stacks, count + -count % LANES, length), few.dtype)
    padded[:, :count] = few
    return np.ascontiguousarray((many.mT @ padded.mT).mT[:, :count])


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
