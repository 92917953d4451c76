"""What cross-validation says about a model and its gallery."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearspan.core.arrays import Floats, Ints
from nearspan.core.domain import Confusion
from nearspan.core.recipe import FEWEST_SUBJECTS_TO_LEARN
from nearspan.index.fused import AnyIndex
from nearspan.recipes.kinds import MODALITIES
from nearspan.training.subset import TrainingSubset

MOST_CONFUSIONS = 10
MOST_SUSPECTS = 50
MOST_REJECTED = 0.5  # beyond which the note says what to do
ENOUGH_SAMPLES = 8  # of a subject


class HeldOut(NamedTuple):
    """One fold's genuine probes."""

    probes: Ints  # places in the subset
    labels: Ints  # the subjects, one to a column of `scores`
    scores: Floats


@dataclass(frozen=True)
class Suspect:
    """A sample that, held out, was given another subject's name."""

    sample: int
    subject: int
    looks_like: int


@dataclass(frozen=True)
class Quality:
    """Subjects are labels and samples are ids. Rates run from 0 to 1, over the held-out `probes`."""

    measured: bool
    note: str | None = None
    rank1: float | None = None
    rejected: float | None = None  # whose best score missed the threshold
    confusions: tuple[Confusion, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    probes: int = 0
    near_copies: int = 0  # samples that were counted once with another
    calibrated: bool = False  # whether the threshold was measured on this gallery, or is a cautious prior


def assess(index: AnyIndex, subset: TrainingSubset, ids: Ints, genuine: list[HeldOut], twins: int = 0) -> Quality:
    """Report on the held-out samples' trials. `ids` are those of the subset's samples."""
    near_copies, calibrated = int((~subset.distinct).sum()), subset.subjects >= FEWEST_SUBJECTS_TO_LEARN
    notes = _notes(index, subset, bool(genuine), calibrated)
    if twins:
        notes.append(
            f"{twins} {'pairs of subjects look' if twins > 1 else 'pair of subjects looks'} like one person under two "
            "names, and did not raise the threshold. Find them in `confusions`, and merge them."
        )
    if not genuine or subset.subjects < 2:
        return Quality(False, " ".join(notes) or None, near_copies=near_copies, calibrated=calibrated)
    probes = np.concatenate([trial.probes for trial in genuine])
    answers = np.concatenate([trial.labels[trial.scores.argmax(1)] for trial in genuine])
    scores = np.concatenate([trial.scores.max(1) for trial in genuine])
    truth, named = subset.labels[probes], scores >= index.threshold()
    wrong = np.flatnonzero(answers != truth)
    wrong = wrong[np.argsort(-scores[wrong], kind="stable")]
    pairs = Counter(zip(truth[wrong].tolist(), answers[wrong].tolist(), strict=True))
    suspects = wrong[named[wrong]][:MOST_SUSPECTS]
    if np.mean(~named) > MOST_REJECTED:
        notes.append(_advice(index, subset, float(np.mean(~named))))
    return Quality(
        measured=True,
        note=" ".join(notes) or None,
        rank1=1 - len(wrong) / len(probes),
        rejected=float(np.mean(~named)),
        confusions=tuple(Confusion(*pair, count) for pair, count in pairs.most_common(MOST_CONFUSIONS)),
        suspects=tuple(Suspect(int(ids[probes[i]]), int(truth[i]), int(answers[i])) for i in suspects),
        probes=len(probes),
        near_copies=near_copies,
        calibrated=calibrated,
    )


def _advice(index: AnyIndex, subset: TrainingSubset, rejected: float) -> str:
    """The ways out that this gallery and recipe leave open, the likeliest to help first."""
    recipe, modality = index.recipe, MODALITIES[index.recipe.kind]
    ways = {
        "train with the method 'auto' and no other field": recipe.method != "auto",
        "add the face networks (`nearspan networks fetch`) and train again": modality.finds_faces
        and not recipe.networks
        and not recipe.fused_with
        and bool(recipe.size),
        f"enrol {ENOUGH_SAMPLES} or more samples of each subject, taken as the probes will be": np.median(
            subset.distinct_counts
        )
        < ENOUGH_SAMPLES,
        "enrol more subjects, even people who never come, so that the threshold is measured": subset.subjects
        < FEWEST_SUBJECTS_TO_LEARN,
        "delete poor or mislabelled samples": True,
        "send several frames with combine=true": True,
        "raise false_match_rate if more strangers may be named": True,
    }
    advice = "; ".join(way for way, is_open in ways.items() if is_open)
    return f"The threshold turns away {rejected:.0%} of the subjects' own samples. To name more: {advice}."


def _notes(index: AnyIndex, subset: TrainingSubset, has_genuine: bool, calibrated: bool) -> list[str]:
    notes = []
    if subset.subjects < 2:
        notes.append("The gallery is too small to measure: one subject cannot be confused with another.")
    elif not has_genuine:
        notes.append("The gallery is too small to measure: no subject has two samples that are not near-copies.")
    if not calibrated:
        notes.append(
            f"With fewer than {FEWEST_SUBJECTS_TO_LEARN} subjects the threshold comes mostly from a prior, "
            "and errs towards unknown."
        )
    if subset.subjects < index.subjects:
        notes.append(
            f"Measured among {subset.subjects} of the {index.subjects} subjects; expect a lower rank-1 among all."
        )
    return notes
