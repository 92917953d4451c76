"""A space, a classifier and the present samples: from probes to raw scores against every subject."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, chunks, starts_of
from nearspan.classifiers.subspaces import Table
from nearspan.index.binary_codes import FEWEST_SKETCHED, WORDS, near_rows, sketch
from nearspan.index.model import PRODUCTS_AT_ONCE, Model
from nearspan.index.rows import Rows, with_room

SKETCH_COLUMNS = tuple(f"sketch{word}" for word in range(WORDS))
# In a large gallery, so many subjects stand in for all when a probe's mean and spread are taken.
BACKGROUND_SUBJECTS = 400
ROWS_PER_CANDIDATE = 8
FEW_PRODUCTS = 5_000_000  # for a probe: below this, matching every subject is quicker than picking out the shortlist


class Fits(NamedTuple):
    """How well each probe fits each subject (probes, subjects), less the subject's attraction for impostors."""

    coarse: Floats  # from the coarse views alone, so that every subject is treated alike
    best: Floats  # the same, but from all views for the shortlist


class Matcher:
    """A model with its present samples. Many threads may compare at once; `update` is called alone."""

    def __init__(self, model: Model, rows: Rows) -> None:
        self.model, self.rows = model, rows
        self._largest_id: int = int(rows["ids"].max(initial=0))  # so that a new id needs no search
        self._refresh()

    @classmethod
    def of(cls, model: Model, samples: Floats, labels: Ints, ids: Ints) -> Self:
        """A matcher of projected samples (n, copies, blocks, dims), in any order."""
        order = np.lexsort((ids, labels))
        copies = samples.shape[1]
        rows = np.zeros((with_room(len(ids) * copies), *samples.shape[2:]), np.float32)
        samples.take(order, axis=0, out=rows[: len(ids) * copies].reshape(samples.shape), mode="clip")
        return cls.of_sorted(model, rows, labels[order], ids[order], copies)

    @classmethod
    def of_sorted(cls, model: Model, rows: Floats, labels: Ints, ids: Ints, copies: int) -> Self:
        """A matcher that keeps `rows`: the samples' copies in the order of label and id, and then spare rows."""
        subjects, counts = np.unique(labels, return_counts=True)
        columns = _columns(model, rows, np.repeat(ids, copies), subjects, counts * copies, copies)
        return cls(model, Rows.packed(columns, subjects, counts * copies))

    def update(self, removed: Ints, ids: Ints, labels: Ints, samples: Floats) -> None:
        """Remove samples by id, then add projected ones. An id that is present already is replaced."""
        rows, gone = self.rows, np.union1d(removed, ids[ids <= self._largest_id])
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
        rows.replace(touched, _columns(self.model, values, row_ids[order], subjects, counts, copies), subjects, counts)
        self._largest_id = max(self._largest_id, int(ids.max(initial=0)))
        self._refresh()

    def compare(self, probes: Floats) -> Fits:
        """Fit groups of frames (groups, frames, views, blocks, dims) to every subject, pooling the frames."""
        descriptor, model = self.model.descriptor, self.model
        first = descriptor.coarse_views if model.classifier.judges_subjects_alone else 1
        coarse = self._pooled_fit(self.table, probes[:, :, :first]) - self.attractions
        if first >= probes.shape[2] or not model.classifier.judges_subjects_alone:
            return Fits(coarse, coarse)
        best, most = coarse.copy(), min(descriptor.shortlist, len(self.rows.labels))
        shortlists = np.argpartition(-coarse, most - 1, axis=1)[:, :most]
        if most == len(self.rows.labels) or probes.shape[2] * self.table.templates.size < FEW_PRODUCTS:
            refined = self._pooled_fit(self.table, probes) - self.attractions
            np.put_along_axis(best, shortlists, np.take_along_axis(refined, shortlists, 1), 1)
            return Fits(coarse, best)
        for group, chosen in enumerate(shortlists):
            refined = self._pooled_fit(self.table.of(chosen), probes[group, None])
            best[group, chosen] = refined - self.attractions[chosen]
        return Fits(coarse, best)

    @property
    def is_sketched(self) -> bool:
        return self.model.planes is not None and self.rows.used >= FEWEST_SKETCHED // 2

    def shortlisted(self, frames: Floats, subjects: int) -> tuple[Ints, Fits]:
        """The places of the best subjects for frames (n, 1, 1, dims), at least so many, and their fits.

        The coarse fits are those of the background, and of the best subject.
        """
        assert self.model.planes is not None
        rows, sketches = self.rows, [self.rows[name] for name in SKETCH_COLUMNS]
        wanted = ROWS_PER_CANDIDATE * subjects
        places: Ints = np.empty(0, np.int64)
        while len(places) < subjects:
            near = [
                near_rows(rows["samples"][:, 0], sketches, frame[0, 0], self.model.planes, wanted) for frame in frames
            ]
            places, wanted = rows.find(np.unique(rows["labels"][np.concatenate(near)])), 4 * wanted
        return places, self.against(frames[None], places)

    def against(self, probes: Floats, places: Ints) -> Fits:
        """Like `compare`, for the subjects at these places alone."""
        best = self._pooled_fit(self.table.of(places), probes) - self.attractions[places]
        background = self._pooled_fit(self._background, probes) - self.attractions[:BACKGROUND_SUBJECTS]
        # The best of all is left out of a probe's mean and spread, so it must be there, and only once.
        others = best[:, places >= BACKGROUND_SUBJECTS]
        return Fits(np.hstack([background, others.max(1, keepdims=True)]) if others.size else background, best)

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

    def _pooled_fit(self, table: Table, probes: Floats) -> Floats:
        fits = self.model.fit(table, probes.reshape(-1, *probes.shape[2:]))
        if probes.shape[1] == 1:
            return fits
        # The mean alone lets poor frames spoil a good one; the best alone gives a stranger every frame's chance.
        fits = fits.reshape(*probes.shape[:2], -1)
        return (fits.mean(1) + fits.max(1)) / 2

    def _copies(self, rows: Ints) -> int:
        return len(rows) // len(np.unique(self.rows["ids"][rows])) if len(rows) else 1

    def _refresh(self) -> None:
        rows = self.rows
        self.table = Table(rows["templates" if "templates" in rows.columns else "samples"], rows.starts, rows.counts)
        background = min(BACKGROUND_SUBJECTS, len(rows.labels)) if self.is_sketched else 0
        self._background = self.table.of(np.arange(background))
        self.attractions = rows["attractions"][rows.starts]


def _columns(model: Model, samples: Floats, ids: Ints, labels: Ints, counts: Ints, copies: int) -> Mapping[str, Inputs]:
    """All that is kept of packed subjects, each column as long as `samples`."""
    templates = model.classifier.templates(samples, counts, copies)
    table = Table(templates[: len(ids)], starts_of(counts), counts)
    attractions = model.attractions(table, labels, counts // copies).astype(np.float32)
    if model.novelty:
        attractions += model.novelty.of(ids, counts)
    columns: dict[str, Inputs] = {
        "ids": ids,
        "labels": np.repeat(labels, counts),
        "attractions": np.repeat(attractions, counts),
    }
    columns = {name: np.pad(column, (0, len(samples) - len(ids))) for name, column in columns.items()}
    if model.planes is not None:
        words = sketch(samples[:, 0], model.planes)
        columns |= {name: word.copy() for name, word in zip(SKETCH_COLUMNS, words.T, strict=True)}
    return {**columns, "samples": samples, **({"templates": templates} if model.classifier.uses_spans else {})}
