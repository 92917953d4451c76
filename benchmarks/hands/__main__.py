"""Measures the kind `hand` on 11k Hands, with the networks in NEARSPAN_NETWORKS_DIR."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.hands import photos
from benchmarks.harness.connection import Body
from benchmarks.harness.data import Sample, by_subject, encode, read
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, Goal, duration, row, table
from benchmarks.harness.server import serving
from benchmarks.harness.timing import one_core, seconds
from nearspan import Recognizer, detect_hands
from nearspan.errors import NoHandFound
from nearspan.hands.hand import Hand
from nearspan.networks.folder import networks_folder
from nearspan.samples.regions import Region

Hands = list[tuple[str, Region | None]]  # Each photo's subject and region, in the order of the set.
GALLERY_SIZES = 1, 4, 18


def accuracy(run: Run) -> None:
    """Members and strangers named from one photo of each hand, on the people who were held out."""
    samples = photos.part(read(run.sets.folder / "hands"), held_out=True)
    hands = [detect_hands(sample.data)[0].hand for sample in samples]
    plain, moved, blurred, plastered = (
        _regions(samples, hands, change) for change in (None, photos.moved, photos.blurred, photos.plastered)
    )
    cases = {
        "As taken": (plain, plain),
        "Moved": (plain, moved),
        "Blurred": (plain, blurred),
        "Blurred, as are the samples": (blurred, blurred),
        "Plastered": (plain, plastered),
        "Plastered, as are the samples": (plastered, plastered),
    }
    note = f"{len(by_subject(samples))} hands, at 1%. Strangers are for galleries of {GALLERY_SIZES} hands."
    table("Hands", note, "Probes", "Found", "Members named", "Strangers named")
    for title, (enrolled, probes) in cases.items():
        rates = [np.mean(_named(enrolled, probes, size, run.repeats(4)), 0) for size in GALLERY_SIZES]
        found = np.mean([region is not None for _, region in probes])
        members, strangers = rates[-1][0] / rates[-1][1], (f"{rate[2] / rate[3]:.1%}" for rate in rates)
        row(title, f"{found:.0%}", f"{members:.1%}", ", ".join(strangers))


def speed(run: Run) -> None:
    """A photo over HTTP on one core, against MediaPipe's own call. MEDIAPIPE_PYTHON names a Python that has it."""
    if not (python := os.environ.get("MEDIAPIPE_PYTHON")):
        print("\nSkipped: set MEDIAPIPE_PYTHON to a Python with mediapipe 0.10.21, in an environment of its own.")
        return
    folder = run.sets.folder / "hands"
    hands = list(by_subject(read(folder)).values())[:36]
    probes = run.some([sample for own in hands for sample in own[1:]], 40)
    command = [python, "-P", str(Path(__file__).with_name("mediapipe_timer.py"))]
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with one_core(), serving(networks=networks_folder()) as server, start(command, text=True, bufsize=1) as peer:
        gallery = server.gallery("hand", [own[0] for own in hands])
        gallery.train("auto")
        assert peer.stdin and peer.stdout
        figures = []
        for sample in probes * len(run.repeats(3)):
            print(folder / sample.subject / sample.name, file=peer.stdin)
            theirs, before = [*map(float, peer.stdout.readline().split())], server.cpu_seconds()
            elapsed = seconds(partial(server.http.send, "POST", f"{gallery.path}/classify", Body(sample.data)))
            figures.append([*theirs, elapsed, server.cpu_seconds() - before])
    warm = np.array(figures[2:])
    # The system counts a process's time in ticks of 10 ms, so only its mean is exact.
    rows = {"Elapsed, median": np.median(warm, 0)[::2], "CPU, mean": warm.mean(0)[1::2]}
    note = "MediaPipe decodes and finds the landmarks. nearspan answers over HTTP, among 36 hands."
    table("A 1600×1200 photo on one core", note, "Time", "MediaPipe", "nearspan", "Times as fast", *GOAL_COLUMNS)
    for title, (mediapipe, ours) in rows.items():
        row(title, duration(mediapipe), duration(ours), *Goal(1, 2).cells(mediapipe / ours, "×", 2))


def _regions(samples: Sequence[Sample], hands: Sequence[Hand], change: photos.Change | None) -> Hands:
    modality, chance = Recognizer("hand").modality, np.random.default_rng(0)

    def region(sample: Sample, hand: Hand) -> Region | None:
        with suppress(NoHandFound):
            if change is None:
                return modality.probes(sample.data)[0]
            changed = change(sample.picture(), hand, chance)
            return modality.probes(encode(changed, ".jpg"))[0]
        return None

    return [(sample.subject, region(sample, hand)) for sample, hand in zip(samples, hands, strict=True)]


def _named(enrolled: Hands, probes: Hands, size: int, repeats: range) -> list[tuple[int, int, int, int]]:
    """For each gallery: the members who were named and all of them, and the same of strangers."""
    firsts = {subject: place for place, (subject, _) in reversed(list(enumerate(enrolled)))}
    usable = {subject: one for subject, place in firsts.items() if (one := enrolled[place][1]) and not one.refusal}

    def counts() -> Iterator[tuple[int, int, int, int]]:
        for seed in repeats:
            chosen = np.random.default_rng(seed).permutation(sorted(usable))[:size].tolist()
            recognizer = Recognizer("hand").fit([usable[subject] for subject in chosen], chosen)
            known = set(map(photos.person, chosen))
            members = [one for place, one in enumerate(probes) if one[0] in chosen and place != firsts[one[0]]]
            strangers = [region for subject, region in probes if region and photos.person(subject) not in known]
            right = sum(region is not None and recognizer.predict([region]) == [own] for own, region in members)
            yield right, len(members), sum(name is not None for name in recognizer.predict(strangers)), len(strangers)

    return list(counts())


if __name__ == "__main__":
    run_parts(__doc__, [accuracy, speed])
