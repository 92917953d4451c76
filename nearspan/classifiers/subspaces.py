"""How far a probe is from each subject: nearest neighbour, nearest subspace, and the two that code it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearspan.arrays import Floats, Ints, equal_runs, spans, starts_of
from nearspan.classifiers.coding import Dictionary
from nearspan.recipes import Recipe

# A direction with less than this share of the strongest one's energy is float32 rounding between near-copies.
RANK_TOLERANCE = 1e-9
LEAST_ODDS = 1e-6


def span_templates(samples: Floats, ridge: float, directions: int) -> Floats:
    """Rows T for each stack of samples X (..., count, dims), with ‖z‖² − ‖Tz‖² the error of rebuilding z from X.

    With no ridge they are an orthonormal basis (LRC; Chen et al. 2012, eq. 5-7). With one, each direction of energy e
    leaves a share ridge / (e + ridge) of itself in the residual (RRC, eq. 20-22). Only the leading `directions` count,
    and more samples than that have only the energy of so many. The result has the shape of `samples`, with
    zeros in the rows left over.
    """
    x = samples.astype(np.float64)
    count, dims = x.shape[-2:]
    energy, vectors = np.linalg.eigh(x @ x.mT if count <= dims else x.mT @ x)
    energy, vectors = energy[..., ::-1][..., :directions], vectors.mT[..., ::-1, :][..., :directions, :]
    keep = energy > RANK_TOLERANCE * energy[..., :1]
    energy = np.where(keep, energy, 1)
    ridge *= max(count / directions, 1)
    gain = keep * np.sqrt(1 - (ridge / (energy + ridge)) ** 2)
    leading = (vectors * (gain / np.sqrt(energy))[..., None]) @ x if count <= dims else vectors * gain[..., None]
    templates = np.zeros(samples.shape, np.float32)
    templates[..., : leading.shape[-2], :] = leading
    return templates


@dataclass(frozen=True)
class Table:
    """Templates (rows, blocks, dims). Subject i has `counts[i]` rows from `starts[i]`; other rows are idle."""

    templates: Floats
    starts: Ints
    counts: Ints

    def of(self, subjects: Ints) -> "Table":
        """A copy that holds only these subjects."""
        counts = self.counts[subjects]
        return Table(self.templates[spans(self.starts[subjects], counts)], starts_of(counts), counts)

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce (..., rows) to (..., subjects)."""
        if self._rows is not None:
            values = values.take(self._rows, axis=-1)
        if operation is np.add and self._ones is not None:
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
        packed = self.counts.sum() == len(self.templates) and np.array_equal(self.starts, self._packed_starts)
        return None if packed else spans(self.starts, self.counts)


@dataclass(frozen=True)
class Classifier:
    """A recipe's last stage, on samples and probes of unit length."""

    recipe: Recipe

    @property
    def uses_spans(self) -> bool:
        return self.recipe.classifier in ("lrc", "rrc")

    @property
    def judges_subjects_alone(self) -> bool:
        """Whether one subject's error is the same whoever else is enrolled."""
        return self.recipe.classifier not in ("src", "crc")

    def templates(self, samples: Floats, counts: Ints, copies: int) -> Floats:
        """What probes are multiplied with, for samples (rows, blocks, dims) that lie subject after subject."""
        if not self.uses_spans:
            return samples
        ridge = (self.recipe.ridge or 0.0) if self.recipe.classifier == "rrc" else 0.0
        directions = self.recipe.directions * copies
        if not ridge:
            directions = min(directions, max(samples.shape[2] // 2, 1))
        templates = np.zeros(samples.shape, np.float32)
        for rows in equal_runs(starts_of(counts), counts, 4096 // samples.shape[1]):
            templates[rows] = span_templates(samples[rows].swapaxes(1, 2), ridge, directions).swapaxes(1, 2)
        return templates

    def errors(self, table: Table, probes: Floats) -> Floats:
        """Squared errors (blocks, n, subjects) of probes (blocks, n, dims)."""
        if not self.judges_subjects_alone:
            return np.stack([self._coded(*pair) for pair in zip(table.dictionaries, probes, strict=True)])
        products = probes @ table.templates.transpose(1, 2, 0)
        if self.uses_spans:
            return 1 - table.reduce(np.add, np.square(products, out=products))
        return 2 - 2 * table.reduce(np.maximum, products)

    def fits(self, errors: Floats) -> Floats:
        """Fisher's transform, atanh, of the cosine that each squared error stands for.

        For close matches it is minus half the log error. For poor ones it spreads strangers nearly normally, where
        the log error would leave them a long tail.
        """
        if self.recipe.classifier == "nn":
            return 0.5 * np.log(np.maximum(4 / errors - 1, LEAST_ODDS))
        if self.recipe.classifier == "crc":
            return np.arcsinh(errors**-0.5)
        errors = np.minimum(errors, 1)
        return np.log((1 + np.sqrt(1 - errors)) / np.sqrt(errors))

    def distances(self, fits: Floats) -> Floats:
        """The inverse of `fits`, as a length: the square root of the error."""
        if self.recipe.classifier == "nn":
            return 2 / np.sqrt(1 + np.exp(2 * fits))
        return 1 / (np.sinh(np.maximum(fits, LEAST_ODDS)) if self.recipe.classifier == "crc" else np.cosh(fits))

    def _coded(self, dictionary: Dictionary, probes: Floats) -> Floats:
        if self.recipe.classifier == "src":
            return dictionary.sparse_errors(probes)
        return dictionary.collaborative_errors(probes, self.recipe.ridge or 0.0)
