"""Galleries that hold some of a set's subjects, with the others as strangers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.harness.data import Sample, Sets, Split, by_subject, of
from benchmarks.harness.gallery import Answer, Gallery, named, named_rightly, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, at_most

SPLITS = 10
METHODS = ("auto", "mnsmc", "nomr")
FEW_STRANGERS = at_most(2, 1)
TALLY_COLUMNS = ("Rank-1", "Members named", "Strangers' probes", "Strangers named", *GOAL_COLUMNS)


@dataclass(frozen=True)
class Trial:
    members: Split
    strangers: list[Sample]

    @classmethod
    def of(cls, split: Split, seed: int, subjects: int | None = None) -> "Trial":
        """So many random subjects, or half of them. Every picture of the others is a stranger's probe."""
        names = np.random.default_rng(seed).permutation(sorted(by_subject(split.enrolled))).tolist()
        count = min(subjects or len(names) // 2, len(names) - 1)
        return cls(split.only(names[:count]), of(split.everything, names[count:]))

    @property
    def methods(self) -> tuple[str, ...]:
        """`mnsmc` refuses a gallery of one sample each."""
        single = len(self.members.enrolled) == len(by_subject(self.members.enrolled))
        return tuple(method for method in METHODS if not (single and method == "mnsmc"))


@dataclass
class Tally:
    """Answers pooled over splits."""

    members: list[Answer] = field(default_factory=list)
    strangers: list[Answer] = field(default_factory=list)

    def probe(self, run: Run, gallery: Gallery, trial: Trial, most: int, seed: int) -> Sequence[Answer]:
        """Add at most `most` probes of either sort, and return the strangers' answers."""
        self.members += gallery.classify(run.some(trial.members.probes, most, seed))
        self.strangers += (strangers := gallery.classify(run.some(trial.strangers, most, seed)))
        return strangers

    def cells(self) -> tuple[str, ...]:
        members = f"{rank1(self.members):.1f}%", f"{named_rightly(self.members):.1f}%"
        return *members, f"{len(self.strangers):,}", *FEW_STRANGERS.cells(named(self.strangers), "%", 2)


def crop_sets(sets: Sets) -> list[Split]:
    return [sets.yale(), sets.orl(), sets.knuckles()]
