"""All subjects' templates in one array, so that one matrix product meets them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearspan.classifiers.dictionary import Dictionary
from nearspan.core.arrays import Floats, Ints, product, spans, starts_of

FEW_VALUES = 4096  # are summed sooner than it is found out whether their runs are equal


@dataclass(frozen=True)
class TemplateTable:
    """Templates (rows, blocks, dims). Subject i has `counts[i]` rows from `starts[i]`; other rows are idle."""

    templates: Floats
    starts: Ints
    counts: Ints

    def of(self, subjects: Ints) -> "TemplateTable":
        """A copy that holds only these subjects."""
        counts = self.counts[subjects]
        return TemplateTable(self.templates[spans(self.starts[subjects], counts)], starts_of(counts), counts)

    def products(self, probes: Floats) -> Floats:
        """Of probes (blocks, n, dims) with every row: (blocks, n, rows)."""
        return product(probes, self.templates.transpose(1, 2, 0))

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce (..., rows) to (..., subjects)."""
        if self._rows is not None:
            values = values.take(self._rows, axis=-1)
        if operation is np.add and values.size > FEW_VALUES and self._ones is not None:
            return (values.reshape(-1, len(self._ones)) @ self._ones).reshape(*values.shape[:-1], -1)
        return operation.reduceat(values, self._packed_starts, axis=-1)

    @cached_property
    def dictionaries(self) -> list[Dictionary]:
        """One factorisation of all the samples for each block, made when SRC or CRC first needs it."""
        rows = self.templates if self._rows is None else self.templates[self._rows]
        return [Dictionary.of(block, self.counts) for block in rows.transpose(1, 0, 2)]

    @cached_property
    def _ones(self) -> Floats | None:
        """Equal runs are summed by a product with these, four times as fast as by `reduceat`."""
        return np.ones(self.counts[0], np.float32) if self.counts.min() == self.counts.max() else None

    @cached_property
    def _packed_starts(self) -> Ints:
        return starts_of(self.counts)

    @cached_property
    def _rows(self) -> Ints | None:
        packed = self.counts.sum() == len(self.templates) and (self.starts == self._packed_starts).all()
        return None if packed else spans(self.starts, self.counts)
