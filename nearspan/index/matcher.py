"""A trained pipeline and the present samples: from probes to their similarities to every subject."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Inputs, Ints, chunks, starts_of
from nearspan.index.frame_pool import pool_frames
from nearspan.index.large import COHORT_SUBJECTS, LargeSearch, with_cohort
from nearspan.index.offsets import Offsets
from nearspan.index.rows import Rows, with_room
from nearspan.index.shortlist import Subjects
from nearspan.recipes.pipeline import PRODUCTS_AT_ONCE, Pipeline
from nearspan.scoring.normalisation import Similarities
from nearspan.scoring.shared_oddness import ORDER_KEPT, cover_gain

FEW_PRODUCTS = 5_000_000  # for a probe: below this, matching every subject is quicker than picking out the shortlist


@dataclass(frozen=True)
class Learned:
    """All that training fixes in a matcher."""

    pipeline: Pipeline
    offsets: Offsets

    @classmethod
    def of(cls, pipeline: Pipeline, features: Floats, appearances: Floats, labels: Ints) -> Self:
        """Learn from features (n, copies, blocks, length) of a balanced and bounded set of samples."""
        pipeline = pipeline.learned(features, labels).used_to(appearances)
        return cls(pipeline, Offsets.learn(pipeline, features, labels))


class Matcher:
    """What was learned, with the present samples. Many threads may compare at once; `update` is called alone."""

    def __init__(self, learned: Learned, rows: Rows) -> None:
        self.learned, self.pipeline, self.rows = learned, learned.pipeline, rows
        self.largest_id: int = int(rows["ids"].max(initial=0))  # so that a new id needs no search
        self._refresh()
        self.large = LargeSearch(self.pipeline, rows, self.offsets) if LargeSearch.suits(self.pipeline, rows) else None

    @classmethod
    def of(cls, learned: Learned, samples: Floats, labels: Ints, ids: Ints) -> Self:
        """A matcher of projected samples (n, copies, blocks, dims), in any order."""
        order = np.lexsort((ids, labels))
        copies = samples.shape[1]
        rows = np.zeros((with_room(len(ids) * copies), *samples.shape[2:]), np.float32)
        samples.take(order, axis=0, out=rows[: len(ids) * copies].reshape(samples.shape), mode="clip")
        return cls.of_sorted(learned, rows, labels[order], ids[order], copies)

    @classmethod
    def of_sorted(cls, learned: Learned, rows: Floats, labels: Ints, ids: Ints, copies: int) -> Self:
        """A matcher that keeps `rows`: the samples' copies in the order of label and id, and then spare rows."""
        subjects, counts = np.unique(labels, return_counts=True)
        columns = _columns(learned, rows, np.repeat(ids, copies), subjects, counts * copies, copies)
        return cls(learned, Rows.packed(columns, subjects, counts * copies))

    def update(self, removed: Ints, ids: Ints, labels: Ints, samples: Floats) -> None:
        """Remove samples by id, then add projected ones. An id that is present already is replaced."""
        rows, gone = self.rows, np.union1d(removed, ids[ids <= self.largest_id])
        touched = rows.find(np.union1d(labels, rows["labels"][np.isin(rows["ids"], gone)] if len(gone) else labels))
        kept = rows.of(touched)
        kept = kept[~np.isin(rows["ids"][kept], gone)]
        copies = samples.shape[1] if len(ids) else self._copies(kept)
        added = samples.reshape(-1, *rows["samples"].shape[1:])
        row_ids = np.concatenate([rows["ids"][kept], np.repeat(ids, copies)])
        row_labels = np.concatenate([rows["labels"][kept], np.repeat(labels, copies)])
        order = np.lexsort((row_ids, row_labels))
        subjects, counts = np.unique(row_labels, return_counts=True)
        values = np.concatenate([rows["samples"][kept], added])[order]
        replaced = rows.labels[touched]
        rows.replace(
            touched, _columns(self.learned, values, row_ids[order], subjects, counts, copies), subjects, counts
        )
        self.largest_id = max(self.largest_id, int(ids.max(initial=0)))
        self._refresh()
        if not LargeSearch.suits(self.pipeline, rows):
            self.large = None
        elif self.large:
            self.large.follow(replaced, Subjects(values[:, 0], subjects, starts_of(counts), counts), self.offsets)
        else:
            self.large = LargeSearch(self.pipeline, rows, self.offsets)

    def truncated(self, dims: int) -> "Matcher":
        """This matcher with only the leading dimensions of its projection, as if fitted so."""
        if self.pipeline.recipe.dims is None or dims >= self.pipeline.recipe.dims:
            return self
        rows, learned = self.rows, Learned(self.pipeline.truncated(dims), self.learned.offsets.truncated(dims))
        live = rows.of(np.arange(len(rows.labels)))
        copies = self._copies(live)
        samples, first = self.pipeline.shortened(rows["samples"][live], dims), live[::copies]
        return Matcher.of_sorted(learned, samples, rows["labels"][first], rows["ids"][first], copies)

    def compare(self, probes: Floats) -> Similarities:
        """Compare groups of frames (groups, frames, views, blocks, dims) with every subject, pooling the frames."""
        feature, classifier = self.pipeline.feature, self.pipeline.classifier
        first = feature.coarse_views if classifier.judges_subjects_alone else 1
        coarse = self._pooled(self.table, probes[:, :, :first]) - self.offsets
        if self.large:
            return with_cohort(coarse[:, :COHORT_SUBJECTS], coarse, np.arange(coarse.shape[1]))
        if first >= probes.shape[2] or not classifier.judges_subjects_alone:
            return Similarities(coarse, coarse)
        most = min(feature.shortlist, len(self.rows.labels))
        shortlists = (-coarse).argpartition(most - 1, axis=1)[:, :most]
        listed = np.arange(len(coarse))[:, None], shortlists
        refined = self._refined(probes, shortlists)
        # The others have had no discount, so they stay behind all who have.
        behind = coarse - coarse[listed].min(1, keepdims=True, initial=np.inf)
        best = np.minimum(coarse, refined.min(1, keepdims=True, initial=np.inf) + ORDER_KEPT * behind)
        best[listed] = refined
        return Similarities(coarse, best)

    def _refined(self, probes: Floats, shortlists: Ints) -> Floats:
        """Each group's similarities to its shortlist, from all views."""
        if shortlists.shape[1] == len(self.offsets) or probes.shape[2] * self.table.templates.size < FEW_PRODUCTS:
            return np.take_along_axis(self._pooled(self.table, probes, self.offsets) - self.offsets, shortlists, 1)
        refined = np.empty(shortlists.shape, np.float32)
        for group, chosen in enumerate(shortlists):
            refined[group] = self._pooled(self.table.of(chosen), probes[group, None], self.offsets[chosen])
        return refined - self.offsets[shortlists]

    def cover_gains(self, inputs: Inputs) -> Floats:
        """What a network makes of a cover that each input shares with each subject, averaged over their samples."""
        feature, usual, table = self.pipeline.feature, self.pipeline.usual, self.table
        if usual is None or table.row_oddness is None or feature.weights is None:
            return np.zeros((len(inputs), len(table.counts)))
        oddness = usual.oddness(feature.appearance(inputs), feature.block_cells)
        return table.reduce(np.add, cover_gain(oddness, table.row_oddness, feature.weights)) / table.counts

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + (self.large.nbytes if self.large else 0)

    def nearest_samples(self, probes: Floats, subjects: Ints) -> Ints:
        """The id of each subject's (n, k) sample that is nearest to the probe (n, blocks, dims)."""
        counts = self.rows.counts[subjects]
        nearest, most = np.empty(subjects.shape, np.int64), int(counts.max())
        probes, all_samples = self.pipeline.parts(probes)[0], self.pipeline.parts(self.rows["samples"])[0]
        for part in chunks(len(probes), PRODUCTS_AT_ONCE // (probes[0].size * counts.shape[1] * most)):
            # Shorter runs repeat their last row, which changes no maximum.
            starts = self.rows.starts[subjects[part]]
            rows = starts[..., None] + np.minimum(np.arange(most), counts[part, :, None] - 1)
            samples = all_samples[rows].reshape(*rows.shape, -1)
            closest = np.vecdot(samples, probes[part].reshape(len(rows), 1, 1, -1)).argmax(2)
            nearest[part] = self.rows["ids"][starts + np.minimum(closest, counts[part] - 1)]
        return nearest

    def _pooled(self, table: TemplateTable, probes: Floats, offsets: Floats | None = None) -> Floats:
        similarities = self.pipeline.similarities(table, probes.reshape(-1, *probes.shape[2:]), offsets)
        return pool_frames(similarities.reshape(*probes.shape[:2], len(table.counts)))

    def _copies(self, rows: Ints) -> int:
        return len(rows) // len(np.unique(self.rows["ids"][rows])) if len(rows) else 1

    def _refresh(self) -> None:
        rows = self.rows
        samples, oddness = self.pipeline.parts(rows["samples"])
        templates = rows["templates"] if "templates" in rows.columns else samples
        self.table = TemplateTable(templates, rows.starts, rows.counts, oddness)
        self.offsets = rows["offsets"][rows.starts]


def _columns(
    learned: Learned, samples: Floats, ids: Ints, labels: Ints, counts: Ints, copies: int
) -> Mapping[str, Inputs]:
    """All that is kept of packed subjects, each column as long as `samples`."""
    classifier = learned.pipeline.classifier
    templates = classifier.templates(learned.pipeline.parts(samples)[0], counts, copies)
    table = TemplateTable(templates[: len(ids)], starts_of(counts), counts)
    offsets = learned.offsets.of(learned.pipeline, table, labels, ids, copies)
    columns: dict[str, Inputs] = {
        "ids": ids,
        "labels": np.repeat(labels, counts),
        "offsets": np.repeat(offsets, counts),
    }
    columns = {name: np.pad(column, (0, len(samples) - len(ids))) for name, column in columns.items()}
    return {**columns, "samples": samples, **({"templates": templates} if classifier.uses_spans else {})}
