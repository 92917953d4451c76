"""How often the service is right with the face networks in NEARSPAN_NETWORKS_DIR, measured over HTTP."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from benchmarks.accuracy.photos import FRAMES
from benchmarks.accuracy.spoiling import burst
from benchmarks.accuracy.trials import TALLY_COLUMNS, Tally, Trial
from benchmarks.fit.spoilers import HEAD, high
from benchmarks.harness.connection import Refused, as_form
from benchmarks.harness.data import Sample, Split, by_subject, first, of, read, split
from benchmarks.harness.gallery import BATCH, named, named_rightly, percent, rank1
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import row, table
from benchmarks.harness.scenes import pasted_orl
from benchmarks.harness.server import Server, serving
from nearspan.core.arrays import Floats, chunks, unit
from nearspan.faces import Networks
from nearspan.faces.spoilers import blocky, smear

SPLITS, PEOPLE = 3, 20
PROBES, ONE_PERSON_PROBES = 200, 20
PAIRS, CAMERA_PAIRS = 400, 1500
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


def poor_views(run: Run) -> None:
    """Good photos enrolled and poor ones as probes, beside the plain cosine of the same embeddings."""
    note = (
        "Half enrolled from three news photos each. The cosine is with each subject's mean, and its threshold is "
        "chosen afterwards: the lowest that names no more strangers."
    )
    table("Poor views", note, "Probes", "Members named", "By the cosine", "Strangers named")
    news, chance = run.sets.photos(), np.random.default_rng(0)
    enrolled = first(news.enrolled, 3)
    with _serving() as server:
        vectors = _embedded(server, enrolled)
        trials = [Trial.of(replace(news, enrolled=enrolled), seed).members for seed in run.repeats(SPLITS)]
        galleries = [(server.trained(one), by_subject(one.enrolled)) for one in trials]
        for spoil in (high, blocky, smear):
            probes = [one.showing(spoil(one.picture().convert("RGB").crop(HEAD), chance)) for one in news.probes]
            vectors |= _embedded(server, probes)
            tally, right, wrong = Tally(), [], []
            for gallery, own in galleries:
                means = unit(np.array([sum(vectors.get(one, 0) for one in samples) for samples in own.values()]))
                for probe, answer in zip(probes, gallery.classify(probes), strict=True):
                    (tally.members if probe.subject in own else tally.strangers).append(answer)
                    cosines = means @ vectors[probe] if probe in vectors else np.full(len(own), -1)
                    if probe.subject not in own:
                        wrong.append(cosines.max())
                    else:
                        right.append(cosines.max() if list(own)[cosines.argmax()] == probe.subject else -1)
            bar = sorted(wrong, reverse=True)[sum(answer.named is not None for answer in tally.strangers)]
            shares = named_rightly(tally.members), percent(one > bar for one in right), named(tally.strangers)
            row(spoil.__name__, *(f"{share:.1f}%" for share in shares))


def _embedded(server: Server, photos: list[Sample]) -> dict[Sample, Floats]:
    """The most prominent face of each that has one."""
    vectors: dict[Sample, Floats] = {}
    for part in chunks(len(photos), BATCH):
        results = server.http.post("/v1/embed", as_form("files", photos[part]), max_faces=1)["results"]
        vectors |= {photos[part][one["index"]]: np.array(one["vector"]) for one in results if one["vector"]}
    return vectors


def pairs(run: Run) -> None:
    """`compare`, with the networks and without. Photos 01–05 are left out, so the encoder may be calibrated on them."""
    note = f"{run.scaled(PAIRS)} random pairs of each sort, or {run.scaled(CAMERA_PAIRS)} in all from one camera."
    table("Pairs", note, "Set", "Networks", "True accepted", "False accepted")
    news, knuckles = replace(run.sets.photos(), enrolled=[]), run.sets.knuckles()
    with _serving() as server:
        row(news.title, "Yes", *_accepted(run, server, news, across=False))
        for title, folder, pattern in (("One webcam", "webcam", "*/*"), ("One studio", "sketches", "*/photo*")):
            every = [*combinations(read(run.sets.folder / folder, pattern), 2)]
            chosen = np.random.default_rng(0).permutation(len(every))[: run.scaled(CAMERA_PAIRS)]
            outcomes = [
                (a.subject == b.subject, _match(server, "face", (a, b))) for a, b in map(every.__getitem__, chosen)
            ]
            sorts = ([match for same, match in outcomes if same == wanted] for wanted in (True, False))
            row(title, "Yes", *(f"{percent(matches):.1f}%" if matches else "" for matches in sorts))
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
    match = partial(_match, server, whole.kind)
    return f"{percent(map(match, true)):.1f}%", f"{percent(map(match, false)):.1f}%"


def _match(server: Server, kind: str, pair: tuple[Sample, Sample]) -> bool:
    try:
        return server.http.post("/v1/compare", as_form("files", pair), kind=kind)["match"]
    except Refused:  # No face was found.
        return False


if __name__ == "__main__":
    run_parts(__doc__, (photos, matchers, one_person, webcam, poor_views, pairs))
