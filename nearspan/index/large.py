"""Matching in a gallery that is too large to scan, where each sample and each probe is one vector."""

import threading
from collections.abc import Callable

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints, starts_of
from nearspan.index.frame_pool import pool_frames
from nearspan.index.rows import Rows
from nearspan.index.shortlist import Shortlister, Subjects
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.impostors import Similarities

COHORT_SUBJECTS = 400  # The first so many stand in for all when a probe's mean and spread are taken.
# A scan of fewer samples takes about a millisecond, and of fewer subjects not much longer than the cohort does.
FEWEST_SHORTLISTED, FEWEST_SUBJECTS = 20_000, 5 * COHORT_SUBJECTS


class LargeSearch:
    """It reads a matcher's rows. Many threads may search at once; `follow` is called alone."""

    def __init__(self, pipeline: Pipeline, rows: Rows, offsets: Floats) -> None:
        self._pipeline, self._rows = pipeline, rows
        self._shortlister: Shortlister | None = None
        self._building = threading.Lock()
        self._take(offsets)

    @staticmethod
    def suits(pipeline: Pipeline, rows: Rows) -> bool:
        feature = pipeline.feature
        return (
            pipeline.classifier.takes_nearest_sample
            and not (feature.is_framed or feature.has_views or rows["samples"].shape[1] > 1)
            and len(rows.labels) >= FEWEST_SUBJECTS
            and int(rows.counts.sum()) >= FEWEST_SHORTLISTED
        )

    @property
    def nbytes(self) -> int:
        return self._cohort[0].nbytes + (self._shortlister.nbytes if self._shortlister else 0)

    def shortlister(self) -> Shortlister:
        """It is made from the samples when it is first needed, and never stored."""
        with self._building:
            if not self._shortlister:
                rows = self._rows
                self._shortlister = Shortlister(Subjects(rows["samples"][:, 0], rows.labels, rows.starts, rows.counts))
            return self._shortlister

    def follow(self, gone: Ints, added: Subjects, offsets: Floats) -> None:
        """The subjects with the labels `gone` have left the rows, and the `added` have entered them."""
        self._take(offsets)
        if self._shortlister:
            self._shortlister.replace(gone, added)
            if self._shortlister.is_worn:
                self._shortlister = None

    def shortlisted(
        self, groups: Inputs, subjects: int, needed: Callable[[Floats, Floats], float]
    ) -> tuple[Ints, Similarities] | None:
        """The places of at least so many subjects, and the similarities of one group of frames. None asks for a scan.

        The best of all is among them, unless it is under the similarity that is `needed` with the probe's cohort.
        """
        shortlister, frames = self.shortlister(), groups["blocks"][0, :, 0, 0]
        cohort, shared = self._to_cohort(groups)
        leader = int(cohort.argmax())
        found = {leader: float(cohort[0, leader])}
        least = needed(np.append(cohort[:, :-1], [[found[leader] + 1]], axis=1), shared)

        def read(labels: Ints) -> float:
            if places := list(set(self._rows.labels.searchsorted(labels).tolist()) - found.keys()):
                found.update(zip(places, self._to(groups, np.array(places))[0].tolist(), strict=True))
            reach = max(least, *found.values()) + self._least_offset
            return float(self._pipeline.classifier.distances(np.array(reach)))

        # Pooled frames are no more similar than the best of them, so each can be searched for alone.
        if not all(shortlister.search(frame, subjects, read) for frame in frames):
            return None
        places = np.array(sorted(found))
        best = np.array([[found[place] for place in places.tolist()]], np.float32)
        return places, with_cohort(cohort, shared, best, self._shared(groups, places), places)

    def against(self, groups: Inputs, places: Ints) -> Similarities:
        """Of groups of projected frames (groups, frames) to the subjects at these places alone."""
        return with_cohort(*self._to_cohort(groups), self._to(groups, places), self._shared(groups, places), places)

    def _take(self, offsets: Floats) -> None:
        self._offsets, self._least_offset = offsets, float(offsets.min())
        self._cohort = self._samples_of(np.arange(COHORT_SUBJECTS))

    def _samples_of(self, places: Ints) -> tuple[Floats, Ints]:
        """A copy of these subjects' samples, and where each one's begin."""
        return self._rows["samples"].take(self._rows.of(places), 0)[:, 0], starts_of(self._rows.counts[places])

    def _shared(self, groups: Inputs, places: Ints | slice) -> Floats:
        return groups["flaws"].sum(1) / groups.shape[1] @ self._rows["subject_flaws"][self._rows.starts[places]].T

    def _to_cohort(self, groups: Inputs) -> tuple[Floats, Floats]:
        cohort = np.s_[:COHORT_SUBJECTS]
        return self._similarities(groups, *self._cohort) - self._offsets[cohort], self._shared(groups, cohort)

    def _to(self, groups: Inputs, places: Ints) -> Floats:
        return self._similarities(groups, *self._samples_of(places)) - self._offsets[places]

    def _similarities(self, groups: Inputs, samples: Floats, starts: Ints) -> Floats:
        """`Pipeline.similarities` for this one case. Its blocks and views would cost as much as the search itself."""
        errors = 2 - 2 * np.maximum.reduceat(groups["blocks"][:, :, 0, 0] @ samples.T, starts, axis=2)
        return pool_frames(self._pipeline.classifier.similarities(errors.clip(self._pipeline.feature.least_error)))


def with_cohort(cohort: Floats, cohort_shared: Floats, best: Floats, shared: Floats, places: Ints) -> Similarities:
    """Similarities to the subjects at `places`. The best of all takes the cohort's last place, unless it has one.

    A probe's best is left out of its mean and spread, so these are the same however few subjects were looked at.
    """
    cohort, top = cohort.copy(), best.max(1, initial=-np.inf, where=places >= COHORT_SUBJECTS)
    cohort[:, -1] = np.where(top > cohort.max(1), top, cohort[:, -1])
    return Similarities(cohort, best, shared, cohort_shared)
