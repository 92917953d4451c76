"""Naming and importing photos, beside OpenCV's FaceDetectorYN and FaceRecognizerSF."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks.faces.setting import encoders, networks
from benchmarks.harness import timing
from benchmarks.harness.data import Sample, by_subject, first
from benchmarks.harness.gallery import Gallery, percent, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, row, table
from benchmarks.harness.scenes import in_landscape
from benchmarks.harness.server import serving
from benchmarks.speed.ratios import Timed, compare, ratio_table
from nearspan.core.arrays import unit
from nearspan.core.cpu import usable_cores
from nearspan.faces import Networks

ROUNDS, MEMBERS, PROBES, EMPTY = 5, 50, 40, 10
PEER = "OpenCV at half size"
PEER_CONFIDENCE = 0.8
SCENES = {(640, 480): Goal(1.5, 2.5), (1920, 1080): Goal(2.5, 4)}
PHOTO_SHARE = (0.4, 0.7)  # of a scene's height. A news photo's face is two fifths of it.
SETTLING_SECONDS = 3


class OpenCV:
    """The makers' own code, in this process. It decodes and detects at half size, and encodes only the largest face."""

    def __init__(self, opened: Networks, threads: int) -> None:
        cv2.setNumThreads(threads)
        self._size = (320, 320)
        self._detector = cv2.FaceDetectorYN.create(str(opened.detector.file.path), "", self._size, PEER_CONFIDENCE)
        self._encoder = cv2.FaceRecognizerSF.create(str(opened.encoder.file.path), "")

    def embed(self, sample: Sample) -> Any:
        picture: Any = cv2.imdecode(np.frombuffer(sample.data, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
        if picture.shape[1::-1] != self._size:
            self._size = picture.shape[1::-1]
            self._detector.setInputSize(self._size)
        rows: Any = self._detector.detect(picture)[1]
        if rows is None:
            return None
        largest = rows[np.argmax(rows[:, 2] * rows[:, 3])]
        embedding: Any = self._encoder.feature(self._encoder.alignCrop(picture, largest))
        return unit(embedding.ravel())

    def enroll(self, samples: Sequence[Sample]) -> None:
        found = {name: [e for e in map(self.embed, own) if e is not None] for name, own in by_subject(samples).items()}
        self._names = [name for name, embeddings in found.items() if embeddings]
        self._means = unit(np.array([np.mean(found[name], axis=0) for name in self._names]))

    def name(self, sample: Sample) -> str | None:
        embedding = self.embed(sample)
        return None if embedding is None else self._names[int(np.argmax(self._means @ embedding))]


def photos(run: Run) -> None:
    """One JPEG with one face or none, at 640×480 and at 1920×1080."""
    split, rounds = run.sets.photos(), run.repeats(ROUNDS)
    enrolled = first(split.enrolled, run.scaled(5, 1))
    members = sorted(by_subject(enrolled))[:MEMBERS]
    enrolled = [sample for sample in enrolled if sample.subject in members]
    groups = {
        "a member": [probe for probe in split.probes if probe.subject in members],
        "a stranger": [probe for probe in split.probes if probe.subject not in members],
    }
    note = "nearspan's times are over HTTP, with the key and the decoding, and it answers for bystanders too."
    for title, opened in encoders():
        ratio_table(f"Naming a photo, with {title}", f"News photos in a landscape, {MEMBERS} people, one core. {note}")
        with timing.one_core(), serving(networks=opened.folder) as server:
            (peer := OpenCV(opened, threads=1)).enroll(enrolled)
            (gallery := server.gallery("face", enrolled)).train()
            for size, goal in SCENES.items():
                shown = {who: _scenes(run, run.some(probes, PROBES), size) for who, probes in groups.items()}
                _compare_naming(gallery, peer, shown, _scenes(run, [None] * run.scaled(EMPTY), size), goal, rounds)


def _compare_naming(
    gallery: Gallery, peer: OpenCV, shown: dict[str, list[Sample]], empty: list[Sample], goal: Goal, rounds: range
) -> None:
    def ours(probes: list[Sample], **query: str) -> Callable[[], float]:
        bodies = [gallery.body([probe]) for probe in probes]
        return lambda: timing.median(lambda body: gallery.post("classify", body, **query), bodies)

    size, members = "×".join(map(str, empty[0].picture().size)), shown["a member"]
    for who, probes in shown.items():
        rates = rank1(gallery.classify(probes)), percent(peer.name(probe) == probe.subject for probe in probes)
        times = timing.interleaved(rounds, ours(probes), partial(timing.median, peer.name, probes))
        own, theirs = rates if probes is members else (None, None)
        compare(Timed(f"A {size} JPEG of {who}", times[0], own), Timed(PEER, times[1], theirs), goal)
    for title, query in {"camera's frame": {"source": "door"}, "photo": {}}.items():
        nobody, member = timing.interleaved(rounds, ours(empty, **query), ours(members, **query))
        bound = at_most(0.6, 0.3) if query else at_most(None)
        compare(Timed(f"A {size} {title} of nobody", nobody), Timed("Ours, of a member", member), bound)


def _scenes(run: Run, photos: Sequence[Sample | None], size: tuple[int, int]) -> list[Sample]:
    """Each photo somewhere in a landscape. For None, it is the landscape again that is set into it."""
    chance, (width, height), scenes = np.random.default_rng(0), size, []
    for photo in photos:
        side = int(height * chance.uniform(*PHOTO_SHARE))
        corner = int(chance.integers(width - side)), int(chance.integers(height - side))
        inset = photo or Sample("", "nobody", b"").showing(run.sets.landscape(), ".jpg")
        scenes.append(in_landscape(run.sets, inset, size, side, corner))
    return scenes


def importing(run: Run) -> None:
    """All 790 news photos, on every core."""
    opened, samples = networks(), run.some(run.sets.photos().everything)
    rounds, peers = run.repeats(ROUNDS), {"on one thread": 1, "on every core": usable_cores()}
    note = f"nearspan's time is from the upload of a zip until all is stored. Medians of {len(rounds)} rounds."
    ratio_table("Importing photos", note)

    def loop(threads: int) -> float:
        return timing.seconds(partial(OpenCV(opened, threads).enroll, samples))

    with serving(networks=opened.folder) as server:
        body = server.gallery("face").packed(samples)
        ours, *theirs = timing.interleaved(
            rounds,
            lambda: timing.seconds(partial(server.gallery("face").job, "import", body)),
            *(partial(loop, threads) for threads in peers.values()),
        )
    for title, taken in zip(peers, theirs, strict=True):
        compare(
            Timed(f"Importing {len(samples)} photos", ours), Timed(f"{PEER}, in a loop, {title}", taken), Goal(1.5, 2.5)
        )


def idle(run: Run) -> None:
    """A server's memory and its time to start, with the networks for faces and liveness."""
    split = run.sets.photos()
    for title, opened in encoders():
        note = "Memory is resident, summed over the server's processes."
        table(f"Idle, with {title}", note, "What", "Figure", *GOAL_COLUMNS)
        with serving(networks=opened.folder) as server:
            time.sleep(SETTLING_SECONDS)
            row("Memory with no gallery", *Goal().cells(sum(server.memory()), " MB", 0))
            (gallery := server.gallery("face", first(split.enrolled, run.scaled(5, 1)))).train()
            gallery.settle()
            ready = server.restart()
            answered = ready + timing.seconds(partial(gallery.classify, split.probes[:1]))
            for probe in run.some(split.probes, PROBES):
                gallery.post("classify", gallery.body([probe]), source="door")
            time.sleep(SETTLING_SECONDS)
            row("Memory after naming, among 79 people", *at_most(350).cells(sum(server.memory()), " MB", 0))
            row("From the command until ready", *at_most(2).cells(ready, " s", 2))
            row("From the command until the first photo is named", *Goal().cells(answered, " s", 2))
