"""Many samples at once, in the form that training and an index take."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import Inputs, Ints
from nearspan.samples.regions import Region


class LabelledRegion(NamedTuple):
    sample_id: int
    label: int
    region: Region


class Batch(NamedTuple):
    """One row for each sample."""

    values: Inputs
    labels: Ints
    ids: Ints


def gathered(
    samples: Iterable[LabelledRegion],
    most: int,
    prepare: Callable[[Region], Inputs],
    progress: Callable[[float], None] | None = None,
) -> Batch:
    """Prepare at most so many samples as they come, so that their regions need not be in memory together."""
    values: Inputs = np.empty(0)
    labels, ids = np.empty((2, most), np.int64)
    count = 0
    for sample_id, label, region in samples:
        prepared = prepare(region)
        if not count:
            values = np.empty((most, *prepared.shape), prepared.dtype)
        values[count], labels[count], ids[count] = prepared, label, sample_id
        count += 1
        if progress:
            progress(count / most)
    return Batch(values[:count], labels[:count], ids[:count])
