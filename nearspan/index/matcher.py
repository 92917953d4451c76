"""A trained pipeline and the present samples: from probes to their similarities to every subject."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks, starts_of, unit
from nearspan.classifiers.templates import TemplateTable
from nearspan.index.binary_codes import FEWEST_CODED, WORDS, binary_code, near_rows
from nearspan.index.rows import Rows, with_room
from nearspan.pipeline import PRODUCTS_AT_ONCE, Pipeline
from nearspan.scoring.normalisation import Similarities
from nearspan.scoring.offsets import Offsets

CODE_COLUMNS = tuple(f"code{word}" for word in range(WORDS))
# In a large gallery, so many subjects stand in for all when a probe's mean and spread are taken.
BACKGROUND_SUBJECTS = 400
ROWS_PER_CANDIDATE = 8
FEW_PRODUCTS = 5_000_000  # for a probe: below this, matching every subject is quicker than picking out the shortlist


@dataclass(frozen=True)
class Learned:
    """All that training fixes in a matcher."""

    pipeline: Pipeline
    offsets: Offsets
    planes: Floats | None = None  # that give the samples of a very large gallery their binary codes

    @classmethod
    def of(cls, pipeline: Pipeline, features: Floats, labels: Ints) -> Self:
        """Learn from features (n, copies, blocks, length) of a balanced and bounded set of samples."""
        pipeline = pipeline.learned(features, labels)
        return cls(pipeline, Offsets.learn(pipeline, features, labels))


class Matcher:
    """What was learned, with the present samples. Many threads may compare at once; `update` is called alone."""

    def __init__(self, learned: Learned, rows: Rows) -> None:
        self.learned, self.pipeline, self.rows = learned, learned.pipeline, rows
        self.largest_id: int = int(rows["ids"].max(initial=0))  # so that a new id needs no search
        self._refresh()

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
        rows.replace(
            touched, _columns(self.learned, values, row_ids[order], subjects, counts, copies), subjects, counts
        )
        self.largest_id = max(self.largest_id, int(ids.max(initial=0)))
        self._refresh()

    def truncated(self, dims: int) -> "Matcher":
        """This matcher with only the leading dimensions of its projection, as if fitted so."""
        if self.pipeline.recipe.dims is None or dims >= self.pipeline.recipe.dims:
            return self
        rows, learned = self.rows, Learned(self.pipeline.truncated(dims), self.learned.offsets.truncated(dims))
        live = rows.of(np.arange(len(rows.labels)))
        copies = self._copies(live)
        samples, first = unit(rows["samples"][live, :, :dims]), live[::copies]
        return Matcher.of_sorted(learned, samples, rows["labels"][first], rows["ids"][first], copies)

    def compare(self, probes: Floats) -> Similarities:
        """Compare groups of frames (groups, frames, views, blocks, dims) with every subject, pooling the frames."""
        feature, classifier = self.pipeline.feature, self.pipeline.classifier
        first = feature.coarse_views if classifier.judges_subjects_alone else 1
        coarse = self._pooled(self.table, probes[:, :, :first]) - self.offsets
        if first >= probes.shape[2] or not classifier.judges_subjects_alone:
            return Similarities(coarse, coarse)
        best, most = coarse.copy(), min(feature.shortlist, len(self.rows.labels))
        shortlists = np.argpartition(-coarse, most - 1, axis=1)[:, :most]
        if most == len(self.rows.labels) or probes.shape[2] * self.table.templates.size < FEW_PRODUCTS:
            refined = self._pooled(self.table, probes) - self.offsets
            np.put_along_axis(best, shortlists, np.take_along_axis(refined, shortlists, 1), 1)
            return Similarities(coarse, best)
        for group, chosen in enumerate(shortlists):
            refined = self._pooled(self.table.of(chosen), probes[group, None])
            best[group, chosen] = refined - self.offsets[chosen]
        return Similarities(coarse, best)

    @property
    def has_codes(self) -> bool:
        return self.learned.planes is not None and self.rows.used >= FEWEST_CODED // 2

    def shortlisted(self, frames: Floats, subjects: int) -> tuple[Ints, Similarities]:
        """The places of the best subjects for frames (n, 1, 1, dims), at least so many, and their similarities.

        The coarse similarities are those of the background, and of the best subject.
        """
        assert self.learned.planes is not None
        rows, codes = self.rows, [self.rows[name] for name in CODE_COLUMNS]
        wanted = ROWS_PER_CANDIDATE * subjects
        places: Ints = np.empty(0, np.int64)
        while len(places) < subjects:
            near = [
                near_rows(rows["samples"][:, 0], codes, frame[0, 0], self.learned.planes, wanted) for frame in frames
            ]
            places, wanted = rows.find(np.unique(rows["labels"][np.concatenate(near)])), 4 * wanted
        return places, self.against(frames[None], places)

    def against(self, probes: Floats, places: Ints) -> Similarities:
        """Like `compare`, for the subjects at these places alone."""
        best = self._pooled(self.table.of(places), probes) - self.offsets[places]
        background = self._pooled(self._background, probes) - self.offsets[:BACKGROUND_SUBJECTS]
        # The best of all is left out of a probe's mean and spread, so it must be there, and only once.
        others = best[:, places >= BACKGROUND_SUBJECTS]
        return Similarities(np.hstack([background, others.max(1, keepdims=True)]) if others.size else background, best)

    def nearest_samples(self, probes: Floats, subjects: Ints) -> Ints:
        """The id of each subject's (n, k) sample that is nearest to the probe (n, blocks, dims)."""
        counts = self.rows.counts[subjects]
        nearest = np.empty(subjects.shape, np.int64)
        for part in chunks(len(probes), PRODUCTS_AT_ONCE // (probes[0].size * counts.shape[1] * counts.max())):
            # Shorter runs repeat their last row, which changes no maximum.
            steps = np.minimum(np.arange(counts.max()), counts[part, :, None] - 1)
            rows = self.rows.starts[subjects[part], None] + steps
            samples = self.rows["samples"][rows].reshape(*rows.shape, -1)
            closest = np.vecdot(samples, probes[part].reshape(len(rows), 1, 1, -1)).argmax(2, keepdims=True)
            nearest[part] = self.rows["ids"][np.take_along_axis(rows, closest, 2)[..., 0]]
        return nearest

    def _pooled(self, table: TemplateTable, probes: Floats) -> Floats:
        similarities = self.pipeline.similarities(table, probes.reshape(-1, *probes.shape[2:]))
        if probes.shape[1] == 1:
            return similarities
        # The mean alone lets poor frames spoil a good one; the best alone gives a stranger every frame's chance.
        similarities = similarities.reshape(*probes.shape[:2], -1)
        return (similarities.mean(1) + similarities.max(1)) / 2

    def _copies(self, rows: Ints) -> int:
        return len(rows) // len(np.unique(self.rows["ids"][rows])) if len(rows) else 1

    def _refresh(self) -> None:
        rows = self.rows
        self.table = TemplateTable(
            rows["templates" if "templates" in rows.columns else "samples"], rows.starts, rows.counts
        )
        background = min(BACKGROUND_SUBJECTS, len(rows.labels)) if self.has_codes else 0
        self._background = self.table.of(np.arange(background))
        self.offsets = rows["offsets"][rows.starts]


def _columns(
    learned: Learned, samples: Floats, ids: Ints, labels: Ints, counts: Ints, copies: int
) -> Mapping[str, Inputs]:
    """All that is kept of packed subjects, each column as long as `samples`."""
    classifier = learned.pipeline.classifier
    templates = classifier.templates(samples, counts, copies)
    table = TemplateTable(templates[: len(ids)], starts_of(counts), counts)
    offsets = learned.offsets.of(learned.pipeline, table, labels, ids, copies)
    columns: dict[str, Inputs] = {
        "ids": ids,
        "labels": np.repeat(labels, counts),
        "offsets": np.repeat(offsets, counts),
    }
    columns = {name: np.pad(column, (0, len(samples) - len(ids))) for name, column in columns.items()}
    if learned.planes is not None:
        words = binary_code(samples[:, 0], learned.planes)
        columns |= {name: word.copy() for name, word in zip(CODE_COLUMNS, words.T, strict=True)}
    return {**columns, "samples": samples, **({"templates": templates} if classifier.uses_spans else {})}
