"""Very large galleries on one machine. Their subjects are synthetic, so they show time and memory, not accuracy."""

import os
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.services.galleries.intake import Arrival, Intake
from app.settings import Settings
from app.storage import galleries, packs, samples
from app.wiring import assemble
from benchmarks.harness import synthetic, timing
from benchmarks.harness.data import Sample, by_subject
from benchmarks.harness.gallery import Gallery, rank1
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, duration, row, table
from benchmarks.harness.server import Server, serving
from nearspan.core.arrays import chunks, unit
from nearspan.samples.regions import Region

PROBES, ROUNDS = 100, 5
TAKES = 5  # of each of the million subjects, unless --repeats asks for fewer
SUBJECTS_AN_ARCHIVE, FACES_AT_A_TIME = 100_000, 4096
SAMPLING_SECONDS = 0.05


def million(run: Run) -> None:
    """A million synthetic subjects of vectors beside 100,000: a search, training's memory, an enrolment, an erasure."""
    small, large = (_crowd_of_vectors(run, run.scaled(subjects, 40)) for subjects in (100_000, 1_000_000))
    note = (
        f"Synthetic subjects × {run.repeats(TAKES).stop} samples × 256 values, over HTTP. Memory is of all processes."
    )
    table("A million subjects", note, "Measure", *(f"{c.subjects:,}" for c in (small, large)), "Figure", *GOAL_COLUMNS)
    for title, field, goal in (
        ("A member's search", "member", at_most(3)),
        ("A stranger's search", "stranger", at_most(None)),
        ("Training", "training", at_most(None)),
        ("Enrolling a subject, until they are named", "enrolling", at_most(None)),
        ("Erasing a subject, with the 1.5 s that it waits", "erasing", at_most(None)),
    ):
        times = getattr(small, field), getattr(large, field)
        row(title, *map(duration, times), *goal.cells(times[1] / times[0], "× as long"))
    row("Peak memory in training", f"{small.peak:,.0f} MB", "", *at_most(8000).cells(large.peak, " MB", 0))
    row("The erasure trained again", *("yes" if c.retrained else "no" for c in (small, large)), "", "", "", "")


def faces(run: Run) -> None:
    """100,000 people of one face each beside 79: a photo, memory, the start, an enrolment and an erasure."""
    if not (folder := os.environ.get("NEARSPAN_NETWORKS_DIR")):
        raise SystemExit("This part needs the face networks: name their folder in NEARSPAN_NETWORKS_DIR.")
    photos, people, totals = run.sets.photos(), run.scaled(100_000, 40), [0.0]
    first_photos = [own[0] for own in by_subject(photos.enrolled).values()]
    probes = run.some(photos.probes, len(photos.probes))
    with serving(networks=Path(folder)) as server:
        few, many = server.gallery("face", first_photos), server.gallery("face", first_photos[1:])
        _add_synthetic_faces(server, many, people - len(first_photos))
        with timing.repeating(lambda: totals.append(sum(server.memory())), SAMPLING_SECONDS):
            few.train()
            training = timing.seconds(many.train)
            answers = [gallery.classify(probes) for gallery in (few, many)]
        bodies = [few.body([probe]) for probe in probes[:PROBES]]
        medians = (partial(timing.median, partial(gallery.post, "classify"), bodies) for gallery in (few, many))
        among_few, among_many = timing.interleaved(run.repeats(ROUNDS), *medians)
        enrolling, erasing, retrained = _changes(many, first_photos[0], first_photos[1])
        server.http.send("DELETE", few.path)
        ready = server.restart()
        answered = ready + timing.seconds(partial(many.classify, probes[:1]))
        idle = sum(server.memory())
    note = f"{len(first_photos)} real people, one news photo each, and synthetic embeddings up to {people:,} people."
    table("A crowd of faces", note, "Measure", "Figure", *GOAL_COLUMNS)
    for title, goal, value, measure in (
        (f"A photo: {duration(among_many)} beside {duration(among_few)}", at_most(1.5), among_many / among_few, "×"),
        ("Rank-1 among the real people", Goal(), rank1(answers[0]), "%"),
        ("Rank-1 in the crowd", Goal(), rank1(answers[1]), "%"),
        (f"Peak memory of all processes, in a training of {duration(training)}", at_most(2000), max(totals), " MB"),
        ("Memory of all processes after a start", at_most(2000), idle, " MB"),
        ("From a start to the first answer", Goal(), answered, " s"),
        ("Enrolling a person, until they are named", Goal(), 1000 * enrolling, " ms"),
        (f"Erasing a person, {'with' if retrained else 'without'} a training", Goal(), erasing, " s"),
    ):
        row(title, *goal.cells(value, measure))


def _add_synthetic_faces(server: Server, gallery: Gallery, people: int) -> None:
    """Store embeddings drawn like the gallery's real ones, beside token pictures: encoding so many would take long."""
    environment, rng = server.environment, np.random.default_rng(0)
    settings = Settings(data_dir=environment["NEARSPAN_DATA_DIR"], networks_dir=environment["NEARSPAN_NETWORKS_DIR"])
    store = assemble(settings).store
    with closing(store.database):
        with store.database.read() as connection:
            stored = galleries.by_name(connection, gallery.name)
            rows = samples.between(connection, stored.id, 0, stored.last_sample)
        real = [one.analysis for one in packs.read(store, stored.id, rows) if one.analysis]
        embeddings = np.array([analysis.embedding for analysis in real])
        # So few faces span only some directions, and the rest get an even share.
        spread = (np.cov(embeddings.T) + embeddings.var(0).mean() * np.eye(embeddings.shape[1])) / 2
        for part in chunks(people, FACES_AT_A_TIME):
            drawn = unit(rng.multivariate_normal(embeddings.mean(0), spread, part.stop - part.start))
            tokens = rng.integers(256, size=(len(drawn), 4, 4), dtype=np.uint8)
            arrivals = [
                Arrival.of(f"synthetic {number}", None, Region(token, analysis=replace(real[0], embedding=embedding)))
                for number, token, embedding in zip(range(part.start, part.stop), tokens, drawn, strict=True)
            ]
            with store.changing(stored.id) as (connection, now):
                Intake(connection, now, arrivals).commit(store)


class Crowd(NamedTuple):
    """What a very large gallery takes, in seconds and megabytes."""

    subjects: int
    training: float
    peak: float
    member: float
    stranger: float
    enrolling: float
    erasing: float
    retrained: bool


def _crowd_of_vectors(run: Run, subjects: int) -> Crowd:
    totals: list[float] = []
    with serving() as server:
        gallery, takes = server.gallery("vector"), run.repeats(TAKES).stop
        for part in chunks(subjects, SUBJECTS_AN_ARCHIVE):
            split = synthetic.vectors(part.stop - part.start, takes, first=part.start)
            gallery.load(split.enrolled)
        with timing.repeating(lambda: totals.append(sum(server.memory())), SAMPLING_SECONDS):
            training = timing.seconds(gallery.train)
            gallery.classify(split.probes[:1])
        newcomer, *strangers = synthetic.vectors(PROBES + 1, 1, seed=1).enrolled
        member, stranger = (
            timing.median(partial(gallery.post, "classify"), [gallery.body([probe]) for probe in probes])
            for probes in (split.probes[:PROBES], strangers)
        )
        return Crowd(subjects, training, max(totals), member, stranger, *_changes(gallery, newcomer, split.probes[0]))


def _changes(gallery: Gallery, newcomer: Sample, leaver: Sample) -> tuple[float, float, bool]:
    """The seconds until a newcomer is named and until a leaver is erased, and whether that took a training."""
    started, version = time.perf_counter(), gallery.http.get(gallery.path)["model"]
    gallery.enroll([newcomer._replace(subject="newcomer")])
    assert gallery.classify([newcomer])[0].named == "newcomer"
    enrolled = time.perf_counter()
    gallery.http.send("DELETE", f"{gallery.path}/subjects/{leaver.subject}")
    assert gallery.classify([leaver])[0].best != leaver.subject
    gallery.settle()
    return enrolled - started, time.perf_counter() - enrolled, gallery.http.get(gallery.path)["model"] != version


if __name__ == "__main__":
    run_parts(__doc__, (faces, million))
