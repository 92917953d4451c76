"""Rank-1: how often an enrolled subject's probe has that subject as its first candidate."""

import statistics
from dataclasses import replace

import numpy as np

from benchmarks.accuracy import spoiling
from benchmarks.harness.data import Sample, Sets, Split, by_subject, shuffled, split
from benchmarks.harness.gallery import Gallery, rank1
from benchmarks.harness.opencv import FISHERFACES, KNUCKLE_SIZE, LBPH, TUNED_FISHERFACES, TUNED_LBPH, Contest
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, row, table
from benchmarks.harness.server import Server, serving
from nearspan.evaluation.metrics import equal_error_rate

RANDOM_SPLITS = 5
FALSE_CLAIMS = 3
FRONTAL = "A+000E+00"
PEER_FACE_SIZE = (84, 96)
SPOILED_PROBES = 300


def presets(run: Run) -> None:
    """The papers' two methods, as the service serves them."""
    seeds, fingers = run.repeats(RANDOM_SPLITS), run.sets.index_knuckles()
    note = f"Rows with random pictures are the mean of {len(seeds)} splits."
    table("The published methods", note, "Gallery", "Method", "Rank-1", *GOAL_COLUMNS)
    with serving() as server:
        rates = [_rank1(run, server, run.sets.yale(10, seed), "mnsmc") for seed in seeds]
        row("Yale B, 10 random images each", "`mnsmc`", *Goal(90, 91.1).cells(statistics.mean(rates), "%"))
        splits = [split(fingers.title, "knuckle", shuffled(fingers.everything, seed), 5) for seed in seeds]
        rate = statistics.mean(_rank1(run, server, one, "mnsmc") for one in splits)
        row("Right index knuckles, 5 random images each", "`mnsmc`", *Goal(92.5, 94.5).cells(rate, "%"))
        rate = _rank1(run, server, run.sets.yale_lit(4), "nomr")
        row("Yale B subset 1 → subset 4", "`nomr`", *Goal(85).cells(rate, "%"))
        rate = _rank1(run, server, run.sets.sketches(), "nomr", size=(32, 40))
        row("Photos → sketches", "`nomr`, 32×40", *Goal(95).cells(rate, "%"))


def default(run: Run) -> None:
    """The default recipe on each set, and the equal error rate of `verify`."""
    note = f"The equal error rate is from one true and {FALSE_CLAIMS} random false claims for each probe."
    table("The default", note, "Gallery → probes", "Rank-1", *GOAL_COLUMNS)
    with serving() as server:
        for one, goal in _usual_splits(run.sets):
            gallery, probes = server.trained(one), run.some(one.probes)
            row(one.title, *goal.cells(rank1(gallery.classify(probes)), "%", 2))
            if one.kind == "knuckle":
                rate = _equal_error_rate(gallery, list(by_subject(one.enrolled)), probes)
                row("The same, equal error rate of `verify`", *at_most(0.4, 0.2).cells(rate, "%", 2))
        rates = [_rank1(run, server, run.sets.usps(200, seed), "auto") for seed in run.repeats(RANDOM_SPLITS)]
        title = f"USPS as `vector`, 200 each, mean of {len(rates)} splits"
        row(title, *Goal(95.5, 97).cells(statistics.mean(rates), "%", 2))


def opencv(run: Run) -> None:
    """OpenCV's LBPH and Fisherfaces on the default's splits."""
    peers = (LBPH, TUNED_LBPH, FISHERFACES, TUNED_FISHERFACES)
    note = "Rank-1, with faces at {}×{} and knuckles at {}×{}.".format(*PEER_FACE_SIZE, *KNUCKLE_SIZE)
    table("OpenCV", note, "Gallery → probes", *(peer.title for peer in peers))
    for one, _ in _usual_splits(run.sets):
        size, cells = KNUCKLE_SIZE if one.kind == "knuckle" else PEER_FACE_SIZE, []
        for peer in peers:
            if peer.create == FISHERFACES.create and len(one.enrolled) == len(by_subject(one.enrolled)):
                cells.append("needs two samples")
                continue
            contest = Contest(peer, replace(one, probes=run.some(one.probes)), size)
            contest.train()
            cells.append(f"{contest.rank1():.1f}%")
        row(one.title, *cells)


def spoiled(run: Run) -> None:
    """The default with probes that are covered, small, noisy or badly cropped."""
    ways: dict[str, spoiling.Spoil] = {
        "As they are": lambda picture, _: picture,
        "A dark band over the upper third (sunglasses)": spoiling.band(0.17),
        "A dark band over the lowest third (a scarf)": spoiling.band(2 / 3),
        "A landscape over a third, anywhere": spoiling.block(run.sets.landscape().convert("L").reduce(8)),
        **{f"Crop off by {share:.0%} across and down": spoiling.shifted(share) for share in (0.02, 0.04)},
        **{f"Salt and pepper, {share:.0%}": spoiling.speckled(share) for share in (0.2, 0.4, 0.6)},
    }
    splits = [run.sets.yale_lit(2), run.sets.yale_lit(4), run.sets.orl(), run.sets.knuckles()]
    splits = [replace(one, probes=run.some(one.probes, SPOILED_PROBES)) for one in splits]
    note = (
        f"Rank-1 on at most {run.scaled(SPOILED_PROBES)} probes a set, against clean galleries. "
        "The aim at 60% noise on subset 2 is to pass the published 87.4%."
    )
    table("Spoiled probes", note, "Probes", "Yale B subset 1 → 2", "Yale B subset 1 → 4", "ORL", "Knuckles")
    with serving() as server:
        served = [(server.trained(one), one.probes) for one in splits]
        for title, how in ways.items():
            row(title, *(_spoiled_rank1(gallery, probes, how) for gallery, probes in served))
        row("Faces of 32×32", *(_spoiled_rank1(*pair, spoiling.shrunk) for pair in served[:-1]), "")
        small = [replace(one, enrolled=spoiling.spoil(one.enrolled, spoiling.shrunk)) for one in splits[:-1]]
        cells = (_spoiled_rank1(server.trained(one), one.probes, spoiling.shrunk) for one in small)
        row("Faces of 32×32, in the gallery too", *cells, "")


def _usual_splits(sets: Sets) -> list[tuple[Split, Goal]]:
    dark = sets.yale_lit(4, 5)
    frontal = [sample for sample in dark.enrolled if FRONTAL in sample.name]
    return [
        *((replace(sets.yale_lit(n), title=f"Yale B subset 1 → subset {n}"), Goal(99, 100)) for n in (4, 5)),
        (replace(dark, title="Yale B, one frontal image → subsets 4 and 5", enrolled=frontal), Goal(92, 97)),
        (replace(sets.orl(), title="ORL 01–05 → 06–10"), Goal(96.5, 99)),
        (replace(sets.sketches(), title="Photos → sketches"), Goal(98.5, 100)),
        (replace(sets.knuckles(), title="Knuckles, first visit → second"), Goal(99, 99.6)),
    ]


def _rank1(run: Run, server: Server, one: Split, method: str, **choices: object) -> float:
    return rank1(server.trained(one, method, **choices).classify(run.some(one.probes)))


def _spoiled_rank1(gallery: Gallery, probes: list[Sample], how: spoiling.Spoil) -> str:
    return f"{rank1(gallery.classify(spoiling.spoil(probes, how))):.1f}%"


def _equal_error_rate(gallery: Gallery, subjects: list[str], probes: list[Sample]) -> float:
    rng = np.random.default_rng(0)
    true = [(probe.subject, probe) for probe in probes]
    false = [
        (subjects[(subjects.index(probe.subject) + step) % len(subjects)], probe)
        for probe in probes
        for step in rng.integers(1, len(subjects), FALSE_CLAIMS)
    ]
    genuine, impostor = (np.array([answer.score for answer in gallery.verify(made)]) for made in (true, false))
    return 100 * equal_error_rate(genuine, impostor)
