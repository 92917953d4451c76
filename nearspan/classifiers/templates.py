"""All subjects' templates in one array, so that one matrix product meets them all."""

from functools import cached_property

import numpy as np

from nearspan.classifiers.dictionary import Dictionary
from nearspan.core.arrays import Floats, Ints, spans, starts_of
from nearspan.networks.products import product

FEW_VALUES = 4096  # are summed sooner than it is found out whether their runs are equal


class TemplateTable:
    """Templates (rows, blocks, dims). Subject i has `counts[i]` rows from `starts[i]`; other rows are idle."""

    def __init__(self, templates: Floats, counts: Ints, *, starts: Ints | None = None) -> None:
        """With no `starts`, the subjects' rows lie end to end."""
        self.templates, self.counts, self._packed_starts = templates, counts, starts_of(counts)
        self.starts = self._packed_starts if starts is None else starts
        is_packed = starts is None or (counts.sum() == len(templates) and (starts == self._packed_starts).all())
        self._rows = None if is_packed else spans(self.starts, counts)

    def of(self, subjects: Ints) -> "TemplateTable":
        """A copy that holds only these subjects."""
        counts = self.counts[subjects]
        return TemplateTable(self.templates[spans(self.starts[subjects], counts)], counts)

    def products(self, probes: Floats) -> Floats:
        """Of probes (blocks, n, dims) with every row: (blocks, n, rows)."""
        return product(probes, self.templates.transpose(1, 2, 0))

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """The sums or the maxima of (blocks, n, rows), as (blocks, n, subjects)."""
        if values.size > FEW_VALUES and values.strides[1] < values.strides[2] and self._layers:
            rows, (depths, subjects) = self._layers
            layers = values.mT.take(rows, axis=1)
            if operation is np.add:
                layers[:, depths, subjects] = 0
            return operation.reduce(layers, axis=1).mT.copy()
        if self._rows is not None:
            values = values.take(self._rows, axis=-1)
        if operation is np.add and values.size > FEW_VALUES and self._ones is not None:
            return (values.reshape(-1, len(self._ones)) @ self._ones).reshape(*values.shape[:-1], -1)
        return operation.reduceat(np.ascontiguousarray(values), self._packed_starts, axis=-1)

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
    def _layers(self) -> tuple[Ints, tuple[Ints, ...]] | None:
        """Every subject's first row, their second and so on, and the places where one has run out and repeats the last.

        A few probes' products lie row by row, and are soonest reduced a layer at a time, unless most are padding.
        """
        if (most := int(self.counts.max())) > 2 * self.counts.mean():
            return None
        depths = np.arange(most)[:, None]
        return self.starts + np.minimum(depths, self.counts - 1), np.nonzero(depths >= self.counts)
