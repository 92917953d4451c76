"""A gallery's whole life, from its import to its erasure, for each kind and size."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from benchmarks.harness import synthetic, timing
from benchmarks.harness.connection import as_json
from benchmarks.harness.data import Sample, Split, archive, by_subject
from benchmarks.harness.gallery import POLL_SECONDS
from benchmarks.harness.parts import Run
from benchmarks.harness.server import Server, serving, usual_networks
from benchmarks.operations.ways import Operation, client_of, every_page, heading, measure, once
from nearspan.errors import NearspanError
from nearspan.recipes.kinds import FacePhoto

SMALL_SUBJECTS = 12
LARGE_SUBJECTS = 100_000
BATCH = 64
WAYS = 3
CHANGES = 3


def small(run: Run) -> None:
    """Twelve subjects of knuckles."""
    split = run.sets.knuckles()
    _life(run, split.only(list(by_subject(split.enrolled))[:SMALL_SUBJECTS]))


def knuckles(run: Run) -> None:
    """All the knuckles of the first visit."""
    _life(run, run.sets.knuckles())


def crops(run: Run) -> None:
    """ORL's face crops."""
    _life(run, run.sets.orl())


def photos(run: Run) -> None:
    """News photos, less the few in which no face is clearly the subject."""
    split = run.sets.photos()
    _life(run, replace(split, enrolled=[sample for sample in split.enrolled if _enrolls(sample)]))


def _enrolls(sample: Sample) -> bool:
    try:
        FacePhoto().sample(sample.data)
    except NearspanError:
        return False
    return True


def large(run: Run) -> None:
    """100,000 synthetic subjects of vectors."""
    _life(run, synthetic.vectors(run.scaled(LARGE_SUBJECTS, SMALL_SUBJECTS)))


def _life(run: Run, split: Split) -> None:
    heading(f"{split.title}: {len(by_subject(split.enrolled)):,} subjects, {len(split.enrolled):,} samples")
    with serving(networks=usual_networks()) as server:
        life = Life(server, split)
        gallery, timed = life.gallery, partial(measure, run, server)
        for operation in life.building():
            timed(operation)
        once("Restart: until ready", server.restart())
        once("Restart: then the first answer", timing.seconds(partial(gallery.classify, split.probes[:1])))
        for operation in itertools.chain(life.recognising(), life.without_a_gallery(), life.reading(), life.changing()):
            timed(operation)
        once("Until the erasure is complete", timing.seconds(life.await_erasure))
        timed(life.deleting())
        life.client.close()


class Life:
    """The operations on one gallery, in an order in which each finds what it needs."""

    def __init__(self, server: Server, split: Split) -> None:
        self.server, self.split, self.client = server, split, client_of(server)
        self.gallery = server.gallery(split.kind)
        self.name, self.path, self.http = self.gallery.name, self.gallery.path, server.http
        self._imported, self._numbers = [self.name], itertools.count()

    def building(self) -> Iterator[Operation]:
        gallery, client, name = self.gallery, self.client, self.name
        (file := self.server.home / "gallery.zip").write_bytes(archive(gallery.kind, self.split.enrolled))
        body, others = gallery.packed(self.split.enrolled), [self.server.gallery(gallery.kind).name for _ in range(2)]
        self._imported += others
        yield Operation(
            "Import",
            partial(gallery.job, "import", body),
            partial(client.import_archive, others[0], file),
            lambda: ["import", others[1], file],
            most_turns=1,
        )
        yield Operation("Train", gallery.train, partial(client.train, name), lambda: ["train", name])
        probes = self.server.gallery(self.split.kind, self.split.probes).name
        yield Operation(
            f"Evaluate, {len(self.split.probes):,} probes",
            partial(self.gallery.job, "evaluate", as_json({"protocol": {"type": "probes", "gallery": probes}})),
            partial(self.client.evaluate, self.name, protocol={"type": "probes", "gallery": probes}),
            lambda: ["evaluate", self.name, "--probes", probes, "--no-plots"],
        )

    def recognising(self) -> Iterator[Operation]:
        one, subject = self.split.probes[:1], self.split.probes[0].subject
        yield self._classifying("Classify one", one)
        yield self._classifying(f"Classify {BATCH}", (self.split.probes * BATCH)[:BATCH])
        files = self._files(one)
        yield Operation(
            "Classify one, explained",
            partial(self.gallery.post, "classify", self.gallery.body(one), explain=True),
            partial(self.client.classify, self.name, self._inputs(one), explain=True),
            lambda: ["classify", self.name, *files, "--explain", self.server.home / "explained"],
        )
        yield Operation(
            "Verify",
            partial(self.gallery.post, "verify", self.gallery.body(one, subject=subject)),
            partial(self.client.verify, self.name, subject, self._inputs(one)),
            lambda: ["verify", self.name, subject, *files],
        )

    def without_a_gallery(self) -> Iterator[Operation]:
        kind, pair = self.split.kind, self.split.enrolled[:2]
        files, pictures = self._files(pair), self._inputs(pair)
        if kind in ("face", "face_crop", "knuckle"):
            yield Operation(
                "Compare two",
                partial(self.http.post, "/v1/compare", self.gallery.body(pair), kind=kind),
                partial(self.client.compare, *pictures, kind=kind),
                lambda: ["compare", *files, "--kind", kind],
            )
        if kind == "face":
            yield Operation(
                "Detect",
                partial(self.http.post, "/v1/detect", self.gallery.body(pair[:1])),
                partial(self.client.detect, pictures[0]),
                lambda: ["detect", files[0]],
            )

    def _classifying(self, title: str, probes: Sequence[Sample]) -> Operation:
        files = self._files(probes)
        return Operation(
            title,
            partial(self.gallery.post, "classify", self.gallery.body(probes)),
            partial(self.client.classify, self.name, self._inputs(probes)),
            lambda: ["classify", self.name, *files],
        )

    def reading(self) -> Iterator[Operation]:
        http, client, name, path = self.http, self.client, self.name, self.path
        subject, export = self.split.enrolled[-1].subject, self.server.home / "export.zip"
        yield Operation(
            "List all subjects",
            partial(every_page, http, f"{path}/subjects"),
            lambda: list(client.subjects(name)),
            lambda: ["subject", "list", name],
        )
        yield Operation(
            "Search subjects",
            partial(http.get, f"{path}/subjects", search=subject),
            lambda: list(client.subjects(name, subject)),
            lambda: ["subject", "list", name, "--search", subject],
        )
        yield Operation(
            "Read a subject",
            partial(http.get, f"{path}/subjects/{quote(subject)}"),
            partial(client.subject, name, subject),
            lambda: ["subject", "show", name, subject],
        )
        yield Operation(
            "Export",
            partial(http.send, "GET", f"{path}/export"),
            partial(client.export, name, export),
            lambda: ["export", name, export],
        )

    def changing(self) -> Iterator[Operation]:
        client, name, sample = self.client, self.name, self.split.enrolled[0]
        newcomers, files = (f"new-{number}" for number in itertools.count()), self._files([sample])
        yield Operation(
            "Enrol one",
            lambda: self.gallery.enroll([sample._replace(subject=next(newcomers))]),
            lambda: client.enroll(name, next(newcomers), self._inputs([sample])),
            lambda: ["enroll", name, *files, "--subject", next(newcomers)],
            CHANGES,
        )
        self.gallery.settle()
        doomed = iter(
            [entry["name"] for entry in self.http.get(f"{self.path}/subjects", limit=WAYS * CHANGES)["items"]]
        )
        yield Operation(
            "Delete a subject",
            lambda: self.http.send("DELETE", f"{self.path}/subjects/{quote(next(doomed))}"),
            lambda: client.delete_subject(name, next(doomed)),
            lambda: ["subject", "delete", name, next(doomed), "--yes"],
            CHANGES,
        )

    def await_erasure(self) -> None:
        while self.http.get(self.path)["erasure_pending"]:
            time.sleep(POLL_SECONDS)

    def deleting(self) -> Operation:
        return Operation(
            "Delete the gallery",
            lambda: self.http.send("DELETE", f"/v1/galleries/{self._imported.pop()}"),
            lambda: self.client.delete_gallery(self._imported.pop()),
            lambda: ["gallery", "delete", self._imported.pop(), "--yes"],
            most_turns=1,
        )

    def _inputs(self, samples: Sequence[Sample]) -> Any:
        return np.stack([s.vector() for s in samples]) if self.split.kind == "vector" else [s.data for s in samples]

    def _files(self, samples: Sequence[Sample]) -> list[Path]:
        if self.split.kind == "vector":
            np.save(file := self.server.home / f"{next(self._numbers)}.npy", self._inputs(samples))
            return [file]
        files = [self.server.home / f"{next(self._numbers)}-{sample.name}" for sample in samples]
        for file, sample in zip(files, samples, strict=True):
            file.write_bytes(sample.data)
        return files
