"""How often the service is right with the face networks in NEARSPAN_NETWORKS_DIR, measured over HTTP."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.accuracy.photos import FRAMES
from benchmarks.accuracy.spoiling import burst
from benchmarks.accuracy.trials import TALLY_COLUMNS, Tally, Trial
from benchmarks.harness.connection import Refused, as_form
from benchmarks.harness.data import Sample, Split, by_subject, first, of, read, split
from benchmarks.harness.gallery import percent, rank1
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import row, table
from benchmarks.harness.scenes import pasted_orl
from benchmarks.harness.server import Server, serving
from nearspan.faces import Networks

SPLITS, PEOPLE = 3, 20
PROBES, ONE_PERSON_PROBES = 200, 20
PAIRS = 400
WEBCAM_GALLERIES = 28  # of each size, which is every two of eight people
FRONTAL = "A+000E+00"


def _serving() -> AbstractContextManager[Server]:
    if (networks := Networks.open()) is None:
        raise SystemExit("Point NEARSPAN_NETWORKS_DIR at the networks, or run `nearspan networks fetch`.")
    return serving(networks=networks.folder)


def _pooled(run: Run, server: Server, trial_of: Callable[[int], Trial], seeds: range, most: int, **how: str) -> Tally:
    tally = Tally()
    for seed in seeds:
        trial = trial_of(seed)
        tally.probe(run, server.trained(trial.members, **how), trial, most, seed)
    return tally


def _half(run: Run, server: Server, whole: Split, **how: str) -> Tally:
    return _pooled(run, server, lambda seed: Trial.of(whole, seed), run.repeats(SPLITS), PROBES, **how)


def _one_each(whole: Split) -> Split:
    return split(whole.title, whole.kind, whole.everything, 1)


def photos(run: Run) -> None:
    """News photos and ORL, from one picture each and from five."""
    table("Half enrolled", f"`auto`, pooled over {len(run.repeats(SPLITS))} splits.", "Gallery", *TALLY_COLUMNS)
    news, orl = run.sets.photos(), run.sets.orl()
    with _serving() as server:
        for title, whole in (("one", _one_each(news)), ("five", news), ("one", _one_each(orl)), ("five", orl)):
            row(f"{whole.title}, {title} each", *_half(run, server, whole).cells())
        everybody = _one_each(news)
        answers = server.trained(everybody).classify(run.some(everybody.probes))
    print(f"\nRank-1 among all {len(everybody.enrolled)} people, from one news photo each: {rank1(answers):.1f}%.")


def matchers(run: Run) -> None:
    """Harsh light and sketches from one picture each, by each matcher alone and by both."""
    table("Each matcher, and both", "Half enrolled, as `face_crop`.", "Set", "Matcher", *TALLY_COLUMNS)
    faces = run.sets.yale().everything
    frontal, others = ([face for face in faces if (FRONTAL in face.name) == wanted] for wanted in (True, False))
    with _serving() as server:
        for whole in (Split("Yale B", "face_crop", frontal, others), run.sets.sketches()):
            for name in ("network", "texture"):
                row(whole.title, name, *_half(run, server, whole, representation=name).cells())
            row(whole.title, "`auto`", *_half(run, server, whole).cells())


def one_person(run: Run) -> None:
    """One person, enrolled from one burst of near-copies and seen in other poses."""
    scenes, seeds = pasted_orl(run.sets), run.repeats(PEOPLE)
    table("One person", f"Pasted ORL faces, pooled over {len(seeds)} people.", "Frames", *TALLY_COLUMNS)

    def still(seed: int) -> Trial:
        trial = Trial.of(scenes, seed, 1)
        return replace(trial, members=replace(trial.members, enrolled=burst(first(trial.members.enrolled, 1), FRAMES)))

    with _serving() as server:
        row("Five near-copies of one pose", *_pooled(run, server, still, seeds, ONE_PERSON_PROBES).cells())


def webcam(run: Run) -> None:
    """Each person's first frame before one webcam, their later visits, and each person as a stranger to the others."""
    table("A webcam", "`auto`, from one frame of each person.", "Gallery", *TALLY_COLUMNS)
    frames = read(run.sets.folder / "webcam")
    whole = Split("Webcam", "face", first(frames, 1), [one for one in frames if not one.name.startswith("visit1")])
    names, tally = set(by_subject(frames)), Tally()
    with _serving() as server:
        tally.members += server.trained(whole).classify(whole.probes)
        for name in sorted(names):
            tally.strangers += server.trained(whole.only(names - {name})).classify(of(frames, [name]))
        row(f"{len(names)} people", *tally.cells())
        for size in (4, 2, 1):
            tally = Tally()
            groups = np.random.default_rng(0).permutation([*combinations(sorted(names), size)]).tolist()
            for chosen in groups[: len(run.repeats(WEBCAM_GALLERIES))]:
                gallery = server.trained(whole.only(chosen))
                tally.members += gallery.classify(of(whole.probes, chosen))
                tally.strangers += gallery.classify(of(frames, names - set(chosen)))
            row(f"{size} of them", *tally.cells())


def pairs(run: Run) -> None:
    """`compare`, with the networks and without. Photos 01–05 are left out, so the encoder may be calibrated on them."""
    table(
        "Pairs", f"{run.scaled(PAIRS)} random pairs of each sort.", "Set", "Networks", "True accepted", "False accepted"
    )
    news, knuckles = replace(run.sets.photos(), enrolled=[]), run.sets.knuckles()
    with _serving() as server:
        row(news.title, "Yes", *_accepted(run, server, news, across=False))
    with serving() as server:
        row(news.title, "No", *_accepted(run, server, news, across=False))
        row(f"{knuckles.title}, across visits", "", *_accepted(run, server, knuckles, across=True))


def _accepted(run: Run, server: Server, whole: Split, across: bool) -> tuple[str, str]:
    """`across` pairs an enrolled picture with a probe, and otherwise any two."""
    chance, enrolled = np.random.default_rng(0), set(whole.enrolled)
    true = [
        (one, other)
        for own in by_subject(whole.everything).values()
        for one, other in combinations(own, 2)
        if not across or (one in enrolled) != (other in enrolled)
    ]
    true = [true[place] for place in chance.permutation(len(true))[: run.scaled(PAIRS)]]
    false = [(a, b) for (a, _), (_, b) in zip(true, true[1:] + true[:1], strict=True) if a.subject != b.subject]

    def match(pair: tuple[Sample, Sample]) -> bool:
        try:
            return server.http.post("/v1/compare", as_form("files", pair), kind=whole.kind)["match"]
        except Refused:  # No face was found.
            return False

    return f"{percent(map(match, true)):.1f}%", f"{percent(map(match, false)):.1f}%"


if __name__ == "__main__":
    run_parts(__doc__, (photos, matchers, one_person, webcam, pairs))
