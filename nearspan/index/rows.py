"""The present samples, laid out so that one matrix product meets them all and a change touches only its subject."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, spans, starts_of

SPARE_SHARE = 32  # a stored index has a thirty-second of its rows spare, so that the next enrolments copy nothing
GROWTH = 1.5
IDLE = -1


def with_room(rows: int) -> int:
    """How many rows to allocate for so many."""
    return rows + rows // SPARE_SHARE


class Rows:
    """Equally long arrays (`columns`), one row to a sample's copy, in which each subject owns a run of rows.

    `labels` is sorted, and `starts` and `counts` follow it. A changed subject's run is wiped and written again after
    the last one; the gaps close when the arrays are full or half idle.
    """

    def __init__(self, columns: Mapping[str, Inputs], labels: Ints, starts: Ints, counts: Ints) -> None:
        self.columns = dict(columns)
        self.labels, self.starts, self.counts = labels, starts, counts
        self.used = int((starts + counts).max(initial=0))

    @classmethod
    def packed(cls, columns: Mapping[str, Inputs], labels: Ints, counts: Ints) -> Self:
        """Columns whose runs already lie end to end, in the order of `labels`."""
        return cls(columns, labels, starts_of(counts), counts)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.columns.values(), self.labels, self.starts, self.counts))

    def __getitem__(self, name: str) -> Inputs:
        return self.columns[name][: self.used]

    def find(self, labels: Ints) -> Ints:
        """The places of those of `labels` that are present."""
        places = np.searchsorted(self.labels, labels)
        inside = places < len(self.labels)
        return places[inside][self.labels[places[inside]] == labels[inside]]

    def of(self, subjects: Ints) -> Ints:
        """The rows of the subjects at these places."""
        return spans(self.starts[subjects], self.counts[subjects])

    def replace(self, subjects: Ints, columns: Mapping[str, Floats | Ints], labels: Ints, counts: Ints) -> None:
        """Wipe the subjects at these places, and add packed runs for the sorted `labels`."""
        rows = self.of(subjects)
        for column in self.columns.values():
            column[rows] = IDLE if column.dtype == np.int64 else 0
        self.labels, self.starts, self.counts = (
            np.delete(a, subjects) for a in (self.labels, self.starts, self.counts)
        )
        live, added = int(self.counts.sum()), int(counts.sum())
        if self.used + added > len(self.columns["ids"]) or self.used > 2 * live:
            self._repack(int(GROWTH * (live + added)))
        for name, column in self.columns.items():
            column[self.used : self.used + added] = columns[name]
        places = np.searchsorted(self.labels, labels)
        self.labels = np.insert(self.labels, places, labels)
        self.starts = np.insert(self.starts, places, self.used + starts_of(counts))
        self.counts = np.insert(self.counts, places, counts)
        self.used += added

    def _repack(self, capacity: int) -> None:
        rows = spans(self.starts, self.counts)
        for name, column in self.columns.items():
            self.columns[name] = np.zeros((capacity, *column.shape[1:]), column.dtype)
            column.take(rows, axis=0, out=self.columns[name][: len(rows)], mode="clip")
        self.starts, self.used = starts_of(self.counts), len(rows)
