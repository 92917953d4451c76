"""Whether strangers, false claims and pictures of no face are turned away, while members are still named."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks.accuracy.trials import FEW_STRANGERS, METHODS, SPLITS, Tally, Trial, crop_sets
from benchmarks.harness.data import Sample, Split, by_subject, shuffled
from benchmarks.harness.gallery import Answer, named, named_rightly, percent
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, row, table
from benchmarks.harness.server import Server, serving

OTHER_RATES = (0.1, 0.001)
STRANGER_PROBES = 400
CLAIMS = 100
FRAMES = 5
COMBINED = 20
NON_FACES = 30


def strangers(run: Run) -> None:
    """Half of the subjects enrolled and half strangers, for each method and rate."""
    sets = run.sets
    cases: list[tuple[Callable[[int], Split], Goal]] = [
        (lambda seed: sets.yale(7, seed), Goal(95)),
        (lambda _: sets.orl(), Goal(82)),
        (lambda _: sets.sketches(), Goal()),
        (lambda _: sets.knuckles(), Goal(97)),
    ]
    note = (
        f"Pooled over {len(run.repeats(SPLITS))} splits. Members count where they get their own name, at the default "
        "1%. The last two columns are the strangers named at other requested rates, each to be kept within a factor "
        "of two."
    )
    members, others = ("Members named", *GOAL_COLUMNS), ("Strangers' probes", "Strangers named", *GOAL_COLUMNS)
    table("Strangers", note, "Set", "Method", *members, *others, *(f"At {100 * rate:g}%" for rate in OTHER_RATES))
    with serving() as server:
        for make, goal in cases:
            _strangers_of(run, server, make, goal)


def _strangers_of(run: Run, server: Server, make: Callable[[int], Split], goal: Goal) -> None:
    tallies: dict[str, Tally] = defaultdict(Tally)
    passed: dict[tuple[str, float], list[bool]] = defaultdict(list)
    for seed in run.repeats(SPLITS):
        trial = Trial.of(split := make(seed), seed)
        gallery = server.gallery(split.kind, trial.members.enrolled)
        for method in trial.methods:
            gallery.train(method)
            answers = tallies[method].probe(run, gallery, trial, STRANGER_PROBES, seed)
            for rate in OTHER_RATES:
                threshold = gallery.threshold(rate, trial.strangers[0])
                passed[method, rate] += [answer.score >= threshold for answer in answers]
    for method, tally in tallies.items():
        members = (goal if method == "auto" else Goal()).cells(named_rightly(tally.members), "%")
        others = f"{len(tally.strangers):,}", *FEW_STRANGERS.cells(named(tally.strangers), "%", 2)
        row(split.title, f"`{method}`", *members, *others, *(_kept(passed[method, r], r) for r in OTHER_RATES))


def _kept(passed: list[bool], rate: float) -> str:
    """A count is off only if chance does not explain it: by two standard deviations, were the probes independent."""
    count, most, least = sum(passed), 2 * rate * len(passed), rate / 2 * len(passed)
    remark = " **missed**" if count > most + 2 * most**0.5 else " (strict)" if count < least - 2 * least**0.5 else ""
    return f"{percent(passed):.2f}%{remark}"


def claims(run: Run) -> None:
    """`verify` at its default threshold, and `combine`."""
    note = (
        f"Half of the subjects enrolled, pooled over {len(run.repeats(SPLITS))} splits. False claims come from members "
        f"and strangers alike. A subject's {FRAMES} frames are different pictures of them, also classified one by one."
    )
    table("Claims and frames", note, "Set", "Measure", "Share", *GOAL_COLUMNS)
    with serving() as server:
        for split in crop_sets(run.sets):
            _claims_of(run, server, split)


def _claims_of(run: Run, server: Server, split: Split) -> None:
    verified, single, combined = Tally(), Tally(), Tally()
    for seed in run.repeats(SPLITS):
        trial, rng = Trial.of(split, seed), np.random.default_rng(seed)
        gallery, subjects = server.trained(trial.members), set(by_subject(trial.members.enrolled))
        members = run.some(trial.members.probes, CLAIMS, seed)
        verified.members += gallery.verify((probe.subject, probe) for probe in members)
        claimants = members + run.some(trial.strangers, CLAIMS, seed)
        verified.strangers += gallery.verify((str(rng.choice(sorted(subjects - {p.subject}))), p) for p in claimants)
        for probes, alone, together in (
            (trial.members.probes, single.members, combined.members),
            (trial.strangers, single.strangers, combined.strangers),
        ):
            groups = [group[:FRAMES] for group in by_subject(shuffled(probes, seed)).values()][: run.scaled(COMBINED)]
            alone += gallery.classify([frame for group in groups for frame in group])
            together += map(gallery.combine, groups)
    rows = {
        "True claims accepted": (named(verified.members), Goal()),
        "False claims accepted": (named(verified.strangers), FEW_STRANGERS),
        "Members named, one frame": (one := named_rightly(single.members), Goal()),
        f"Members named, {FRAMES} frames": (named_rightly(combined.members), Goal(one)),
        "Strangers named, one frame": (one := named(single.strangers), FEW_STRANGERS),
        f"Strangers named, {FRAMES} frames ({len(combined.strangers)} tries)": (
            named(combined.strangers),
            at_most(one),
        ),
    }
    for measure, (share, goal) in rows.items():
        row(split.title, measure, *goal.cells(share, "%", 2))


def non_faces(run: Run) -> None:
    """Noise, parts of a landscape and knuckles, sent to galleries of faces."""
    note = (
        "Each picture has the shape of the gallery's. Galleries of one subject, of three and of half the set, pooled."
    )
    columns = ("Gallery", "Method", "Noise", "Landscape", "Knuckle", "All named", *GOAL_COLUMNS)
    table("Pictures of no face", note, *columns)
    with serving() as server:
        for split in (run.sets.yale(), run.sets.orl(), run.sets.photos()):
            sorts = _no_faces(run, split.enrolled[0])
            answers: dict[str, list[list[Answer]]] = defaultdict(lambda: [[], [], []])
            for subjects in (1, 3, None):
                gallery = server.gallery(split.kind, Trial.of(split, 0, subjects).members.enrolled)
                for method in METHODS:
                    gallery.train(method)
                    for pooled, probes in zip(answers[method], sorts, strict=True):
                        pooled += gallery.classify(probes)
            for method, by_sort in answers.items():
                counts = (f"{sum(a.named is not None for a in sort)} of {len(sort)}" for sort in by_sort)
                share = named(answer for sort in by_sort for answer in sort)
                row(split.title, f"`{method}`", *counts, *at_most(0).cells(share, "%"))


def _no_faces(run: Run, like: Sample) -> list[list[Sample]]:
    rng, (width, height), count = np.random.default_rng(0), like.picture().size, run.scaled(NON_FACES)
    view = run.sets.landscape()
    corners = rng.uniform(0, 0.5, (count, 2)) * view.size
    sorts = (
        [Image.fromarray(rng.integers(256, size=(height, width), dtype=np.uint8)) for _ in range(count)],
        [view.crop((left, top, left + view.width / 2, top + view.height / 2)) for left, top in corners],
        [knuckle.picture() for knuckle in run.some(run.sets.knuckles().probes, NON_FACES)],
    )
    return [[like.showing(picture.resize((width, height))) for picture in sort] for sort in sorts]
