"""Galleries as they really are: tiny, uneven, full of near-copies, or grown long after their training."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from benchmarks.accuracy.spoiling import burst
from benchmarks.accuracy.trials import FEW_STRANGERS, SPLITS, TALLY_COLUMNS, Tally, Trial, crop_sets
from benchmarks.harness.data import Sample, Split, by_subject, first, of, shuffled
from benchmarks.harness.gallery import named, named_rightly, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, row, table
from benchmarks.harness.server import Server, serving

SAMPLES = 5
PROBES = 80
# Each of these galleries has half of a set's subjects, so its splits differ less than those of tiny ones.
LARGER_SPLITS = 4
LARGER_PROBES = 150
RANK1_MARGIN = 2
CROWD = 60
BURST = 5
GROWTH_STEPS = (1, 2, 3, 6, 9, 10, 12, 20, 28, 50, 100, 200, 300)
GROWTH_PROBES = 300
COMPARED_COLUMNS = ("Set", "Gallery", "Method", *TALLY_COLUMNS, "Rank-1 less the clean gallery's", *GOAL_COLUMNS)


def small(run: Run) -> None:
    """Galleries of 1, 2, 3 and 10 subjects, and of one sample each."""
    note = (
        f"{SAMPLES} samples a subject unless said, pooled over {len(run.repeats(SPLITS))} splits "
        f"({len(run.repeats(LARGER_SPLITS))} for half of a set). With `auto`, one person must mostly be named."
    )
    table("Small galleries", note, "Set", "Gallery", "Method", *TALLY_COLUMNS)
    cases: list[tuple[int | None, int, str]] = [(n, SAMPLES, f"{n} subject{'s' * (n > 1)}") for n in (1, 2, 3, 10)]
    cases += [(1, 1, "1 subject, one sample"), (None, 1, "Half the set, one sample each")]
    with serving() as server:
        for split in crop_sets(run.sets):
            for subjects, count, title in cases:
                fewer = replace(split, enrolled=first(split.enrolled, count))
                trials = [
                    Trial.of(fewer, seed, subjects) for seed in run.repeats(SPLITS if subjects else LARGER_SPLITS)
                ]
                for method, tally in _tallies(run, server, trials, PROBES if subjects else LARGER_PROBES).items():
                    cells = list(tally.cells())
                    if (subjects, count, method) == (1, SAMPLES, "auto"):
                        cells[1] += f" ({Goal(50).verdict(named_rightly(tally.members))})"
                    row(split.title, title, f"`{method}`", *cells)


def uneven(run: Run) -> None:
    """One subject with far more samples than the others."""
    note = f"Half of the subjects, pooled over {len(run.repeats(LARGER_SPLITS))} splits. The probes are the others'."
    table("Uneven counts", note, *COMPARED_COLUMNS)
    with serving() as server:
        for split, count in zip(crop_sets(run.sets), (SAMPLES, 2, 2), strict=True):
            clean = replace(split, enrolled=first(split.enrolled, count))
            trials = [_sparing_first(Trial.of(clean, seed)) for seed in run.repeats(LARGER_SPLITS)]
            most = len(_crowded(split, trials[0].members.enrolled)) - len(trials[0].members.enrolled) + count
            _compare(run, server, f"One with {most}, the others {count}", trials, partial(_crowded, split))


def _sparing_first(trial: Trial) -> Trial:
    """All of the first subject's pictures may be enrolled, so none is a probe."""
    probes = of(trial.members.probes, list(by_subject(trial.members.enrolled))[1:])
    return replace(trial, members=replace(trial.members, probes=probes))


def _crowded(split: Split, enrolled: list[Sample]) -> list[Sample]:
    return list(dict.fromkeys(of(split.everything, [enrolled[0].subject])[:CROWD] + enrolled))


def bursts(run: Run) -> None:
    """Galleries of near-copies, as a webcam gives them."""
    note = f"Each picture is enrolled as {BURST} frames that differ by noise. The clean gallery has it once."
    table("Bursts of near-copies", note, *COMPARED_COLUMNS)
    cases = ((1, 1, "1 subject, one burst"), (None, 1, "Half, one burst each"), (None, 2, "Half, two bursts each"))
    with serving() as server:
        for split in crop_sets(run.sets):
            for subjects, count, title in cases:
                clean = replace(split, enrolled=first(split.enrolled, count))
                trials = [
                    Trial.of(clean, seed, subjects) for seed in run.repeats(SPLITS if subjects else LARGER_SPLITS)
                ]
                _compare(run, server, title, trials, partial(burst, frames=BURST))


def _compare(
    run: Run, server: Server, title: str, clean: list[Trial], change: Callable[[list[Sample]], list[Sample]]
) -> None:
    changed = [replace(t, members=replace(t.members, enrolled=change(t.members.enrolled))) for t in clean]
    probes = LARGER_PROBES if len(by_subject(clean[0].members.enrolled)) > 1 else PROBES
    before = _tallies(run, server, [replace(trial, strangers=[]) for trial in clean], probes)
    for method, tally in _tallies(run, server, changed, probes).items():
        gap = _gap(tally, before[method]) if method in before else [""] * (1 + len(GOAL_COLUMNS))
        row(clean[0].members.title, title, f"`{method}`", *tally.cells(), *gap)


def _gap(tally: Tally, clean: Tally) -> tuple[str, ...]:
    return Goal(-RANK1_MARGIN).cells(rank1(tally.members) - rank1(clean.members))


def _tallies(run: Run, server: Server, trials: Iterable[Trial], probes: int) -> dict[str, Tally]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for seed, trial in enumerate(trials):
        gallery = server.gallery(trial.members.kind, trial.members.enrolled)
        for method in trial.methods:
            gallery.train(method)
            tallies[method].probe(run, gallery, trial, probes, seed)
    return tallies


def growth(run: Run) -> None:
    """A gallery that is trained on one subject, and then only enrolled into."""
    note = (
        "`auto`, in one order of enrolment. Strangers come at once after each step's enrolments, and again when the "
        "background retraining has caught up. The clean gallery has the same samples, and is trained at each step."
    )
    at_once = ("Strangers named at once", *GOAL_COLUMNS)
    table("Growth", note, "Set", "Subjects", *at_once, *COMPARED_COLUMNS[3:])
    with serving() as server:
        for split in (run.sets.orl(), run.sets.knuckles()):
            _grow(run, server, split)


def _grow(run: Run, server: Server, split: Split) -> None:
    groups = by_subject(shuffled(split.enrolled))
    names, grown, clean = list(groups), server.gallery(split.kind), server.gallery(split.kind)
    steps = [step for step in GROWTH_STEPS if step < len(names) and step <= run.scaled(GROWTH_STEPS[-1])]
    for previous, step in zip([0, *steps], steps, strict=False):
        trial = Trial(split.only(names[:step]), of(split.everything, names[step:]))
        clean.load(of(split.enrolled, names[previous:step]))
        clean.train()
        fresh, tally = Tally(clean.classify(run.some(trial.members.probes, GROWTH_PROBES, step))), Tally()
        for name in names[previous:step]:
            grown.enroll(groups[name])
        if not previous:
            grown.train()
        at_once = named(grown.classify(run.some(trial.strangers, GROWTH_PROBES, step)))
        grown.settle()
        tally.probe(run, grown, trial, GROWTH_PROBES, step)
        row(split.title, step, *FEW_STRANGERS.cells(at_once, "%", 2), *tally.cells(), *_gap(tally, fresh))
