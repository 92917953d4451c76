"""A trained pipeline and the present samples: from probes to their similarities to every subject."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Inputs, Ints, chunks, medians, records, starts_of, unit
from nearspan.index.anchoring import anchored, clear_samples
from nearspan.index.frame_pool import pool_frames
from nearspan.index.large import COHORT_SUBJECTS, LargeSearch, with_cohort
from nearspan.index.offsets import Offsets
from nearspan.index.rows import Rows, with_room
from nearspan.index.shortlist import Subjects
from nearspan.recipes.pipeline import PRODUCTS_AT_ONCE, Pipeline
from nearspan.scoring.impostors import Similarities

QUALITY = ["flaws", "oddness"]  # the fields of a projected sample that say how good it is
SUBJECTS_OWN = "offsets", "subject_flaws", "subject_oddness"  # columns that are the same in all of a subject's rows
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
    def of(cls, learned: Learned, projected: Inputs, labels: Ints, ids: Ints) -> Self:
        """A matcher of projected samples, in any order."""
        order, samples = np.lexsort((ids, labels)), projected["blocks"]
        copies = samples.shape[1]
        rows = np.zeros((with_room(len(ids) * copies), *samples.shape[2:]), np.float32)
        samples.take(order, axis=0, out=rows[: len(ids) * copies].reshape(samples.shape), mode="clip")
        return cls.of_sorted(learned, rows, _quality(projected)[order], labels[order], ids[order], copies)

    @classmethod
    def of_sorted(cls, learned: Learned, rows: Floats, quality: Inputs, labels: Ints, ids: Ints, copies: int) -> Self:
        """A matcher that keeps `rows`: the samples' copies in the order of label and id, and then spare rows."""
        subjects, counts = np.unique(labels, return_counts=True)
        quality, ids = np.repeat(quality, copies), np.repeat(ids, copies)
        columns = _columns(learned, rows, quality, ids, subjects, counts * copies, copies)
        return cls(learned, Rows.packed(columns, subjects, counts * copies))

    def update(self, removed: Ints, ids: Ints, labels: Ints, projected: Inputs) -> None:
        """Remove samples by id, then add projected ones. An id that is present already is replaced."""
        rows, gone = self.rows, np.union1d(removed, ids[ids <= self.largest_id])
        touched = rows.find(np.union1d(labels, rows["labels"][np.isin(rows["ids"], gone)] if len(gone) else labels))
        kept = rows.of(touched)
        kept = kept[~np.isin(rows["ids"][kept], gone)]
        copies = projected["blocks"].shape[1] if len(ids) else self._copies(kept)
        values, quality = rows["samples"][kept], _quality(rows, kept)
        if len(ids):
            values = np.concatenate([values, projected["blocks"].reshape(-1, *values.shape[1:])])
            quality = np.concatenate([quality, np.repeat(_quality(projected), copies)])
        row_ids = np.concatenate([rows["ids"][kept], np.repeat(ids, copies)])
        row_labels = np.concatenate([rows["labels"][kept], np.repeat(labels, copies)])
        order = np.lexsort((row_ids, row_labels))
        subjects, counts = np.unique(row_labels, return_counts=True)
        values, replaced = values[order], rows.labels[touched]
        columns = _columns(self.learned, values, quality[order], row_ids[order], subjects, counts, copies)
        rows.replace(touched, columns, subjects, counts)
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
        samples, first = unit(rows["samples"][live, :, :dims]), live[::copies]
        return Matcher.of_sorted(
            learned, samples, _quality(rows, first), rows["labels"][first], rows["ids"][first], copies
        )

    def compare(self, groups: Inputs) -> Similarities:
        """Compare groups of projected frames (groups, frames) with every subject, pooling the frames."""
        feature, alone, probes = self.pipeline.feature, self.pipeline.classifier.judges_subjects_alone, groups["blocks"]
        first = feature.coarse_views if alone else 1
        coarse = self._pooled(self.table, groups, first)[0] - self.offsets
        shared = (groups["flaws"].sum(1) / groups.shape[1]) @ self.flaws.T
        if self.large:
            cohort = np.s_[:, :COHORT_SUBJECTS]
            return with_cohort(coarse[cohort], shared[cohort], coarse, shared, np.arange(coarse.shape[1]))
        if first >= probes.shape[2] or not alone or not coarse.size:
            return Similarities(coarse, coarse, shared, shared)
        most = min(feature.shortlist, len(self.offsets))
        listed = np.arange(len(coarse))[:, None], (-coarse).argpartition(most - 1, axis=1)[:, :most]
        refined, covers = self._refined(groups, listed[1])
        refined -= self.offsets[listed[1]]
        # The others are taken to gain as much from further views as the shortlist does, and to owe as much to covers.
        cohort, best = coarse + medians(refined - coarse[listed]), coarse
        cohort[listed] = best[listed] = refined
        if self.pipeline.usual:
            shared += (usual_cover := medians(covers))
            shared[listed] += covers - usual_cover
        return Similarities(cohort, best, shared, shared)

    def _refined(self, groups: Inputs, shortlists: Ints) -> Floats:
        """Each group's similarities to its shortlist from all views, and what they owe to covers."""
        views = groups["blocks"].shape[2]
        if shortlists.shape[1] == len(self.offsets) or views * self.table.templates.size < FEW_PRODUCTS:
            return np.take_along_axis(self._pooled(self.table, groups, views, self.oddness), shortlists[None], 2)
        each = [
            self._pooled(self.table.of(chosen), groups[group, None], views, self.oddness[chosen])
            for group, chosen in enumerate(shortlists)
        ]
        return each[0] if len(each) == 1 else np.concatenate(each, axis=1)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + (self.large.nbytes if self.large else 0)

    def nearest_samples(self, probes: Floats, subjects: Ints) -> Ints:
        """The id of each subject's (n, k) sample that is nearest to the probe (n, blocks, dims)."""
        counts = self.rows.counts[subjects]
        nearest, most = np.empty(subjects.shape, np.int64), int(counts.max())
        for part in chunks(len(probes), PRODUCTS_AT_ONCE // (probes[0].size * counts.shape[1] * most)):
            # Shorter runs repeat their last row, which changes no maximum.
            starts = self.rows.starts[subjects[part]]
            rows = starts[..., None] + np.minimum(np.arange(most), counts[part, :, None] - 1)
            samples = self.rows["samples"][rows].reshape(*rows.shape, -1)
            closest = np.vecdot(samples, probes[part].reshape(len(rows), 1, 1, -1)).argmax(2)
            nearest[part] = self.rows["ids"][starts + np.minimum(closest, counts[part] - 1)]
        return nearest

    def _pooled(self, table: TemplateTable, groups: Inputs, views: int, oddness: Floats | None = None) -> Floats:
        """`Pipeline.with_covers` of whole groups, at their first views. Covers need the subjects' `oddness`."""
        frames = groups.ravel()
        both = () if oddness is None else (frames["oddness"], oddness)
        found = self.pipeline.with_covers(table, frames["blocks"][:, :views], both)
        return pool_frames(found.reshape(2, *groups.shape, len(table.counts)))

    def _copies(self, rows: Ints) -> int:
        return len(rows) // len(np.unique(self.rows["ids"][rows])) if len(rows) else 1

    def _refresh(self) -> None:
        rows = self.rows
        self.table = TemplateTable(
            rows["templates" if "templates" in rows.columns else "samples"], rows.counts, starts=rows.starts
        )
        self.offsets, self.flaws, self.oddness = (rows[name][rows.starts] for name in SUBJECTS_OWN)


def _quality(of: Inputs | Rows, places: Ints | slice = np.s_[:]) -> Inputs:
    return records(**{name: of[name][places] for name in QUALITY})


def _columns(
    learned: Learned, samples: Floats, quality: Inputs, ids: Ints, labels: Ints, counts: Ints, copies: int
) -> Mapping[str, Inputs]:
    """All that is kept of packed subjects, each column as long as `samples`."""
    classifier = learned.pipeline.classifier
    templates = classifier.templates(samples, counts, copies)
    table = TemplateTable(templates[: len(ids)], counts)
    flaws = {f"subject_{name}": classifier.subject_flaws(quality[name], counts) for name in QUALITY}
    sized, sized_ids = table, ids
    if not (clear := clear_samples(classifier, quality["flaws"], counts)).all():
        few, sized_ids = np.add.reduceat(clear, table.starts), ids[clear]
        sized = TemplateTable(classifier.templates(samples[: len(ids)][clear], few, copies), few)
        templates[: len(ids)] = anchored(samples[: len(ids)], sized.templates[sized.starts], clear, counts)
        flaws["subject_flaws"] = classifier.subject_flaws(quality["flaws"][clear], few)
    offsets = learned.offsets.of(learned.pipeline, sized, labels, sized_ids, copies)
    of_subjects = {"labels": labels, "offsets": offsets, **flaws}
    columns = {name: np.repeat(values, counts, axis=0) for name, values in of_subjects.items()}
    columns |= {"ids": ids, **{name: quality[name] for name in QUALITY}}
    spare = len(samples) - len(ids)
    columns = {name: np.concatenate([v, np.zeros((spare, *v.shape[1:]), v.dtype)]) for name, v in columns.items()}
    return {**columns, "samples": samples, **({"templates": templates} if classifier.uses_spans else {})}
