"""How the time and the memory of training grow with the gallery."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from benchmarks.harness import synthetic, timing
from benchmarks.harness.data import Sample, Split, by_subject
from benchmarks.harness.gallery import Gallery, rank1
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, duration, row, table
from benchmarks.harness.server import Server, serving
from nearspan.arrays import chunks

PICTURE_SUBJECTS = (330, 3300, 33_000)
VECTOR_SUBJECTS = (1000, 10_000, 100_000)
PROBES = 100
TAKES = 5  # of each of the million subjects, unless --repeats asks for fewer
SUBJECTS_AN_ARCHIVE = 100_000
MOST_MEGABYTES = 4000
SAMPLING_SECONDS = 0.05


def knuckles(run: Run) -> None:
    """The real knuckles, then 330, 3,300 and 33,000 synthetic subjects of 110×55."""
    _heading("Knuckles")
    _measure(run, [run.sets.knuckles()], ("auto", "mnsmc"))
    _measure(run, (synthetic.pictures("knuckle", run.scaled(n, 12)) for n in PICTURE_SUBJECTS), ("auto", "mnsmc"))


def faces(run: Run) -> None:
    """330, 3,300 and 33,000 synthetic subjects of face crops."""
    _heading("Face crops")
    _measure(run, (synthetic.pictures("face_crop", run.scaled(n, 12)) for n in PICTURE_SUBJECTS), ("auto",))


def vectors(run: Run) -> None:
    """1,000, 10,000 and 100,000 synthetic subjects of 256 values."""
    _heading("Vectors")
    _measure(run, (synthetic.vectors(run.scaled(n, 12)) for n in VECTOR_SUBJECTS), ("auto",))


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
        with timing.repeating(partial(_note_memory, server, totals), SAMPLING_SECONDS):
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
    gallery.enrol([newcomer._replace(subject="newcomer")])
    assert gallery.classify([newcomer])[0].named == "newcomer"
    enrolled = time.perf_counter()
    gallery.http.send("DELETE", f"{gallery.path}/subjects/{leaver.subject}")
    assert gallery.classify([leaver])[0].best != leaver.subject
    gallery.settle()
    return enrolled - started, time.perf_counter() - enrolled, gallery.http.get(gallery.path)["model"] != version


def _heading(title: str) -> None:
    note = (
        "Each gallery is on a new server. The peak is of all its processes together, from the request to train until "
        f"the new model has answered, sampled every {SAMPLING_SECONDS:g} s. "
        "On synthetic data, rank-1 shows only that the model works."
    )
    sizes, times = ("Data", "Subjects", "Samples", "Method"), ("Import", "Training", "A sample", "One probe")
    table(title, note, *sizes, *times, "Rank-1", "Index", "Peak memory", *GOAL_COLUMNS)


def _measure(run: Run, splits: Iterable[Split], methods: Sequence[str]) -> None:
    for split in splits:
        probes, sizes = run.some(split.probes, PROBES), (len(by_subject(split.enrolled)), len(split.enrolled))
        with serving() as server:
            gallery = server.gallery(split.kind)
            imported = timing.seconds(partial(gallery.job, "import", gallery.packed(split.enrolled)))
            for method in methods:
                totals: list[float] = []
                with timing.repeating(partial(_note_memory, server, totals), SAMPLING_SECONDS):
                    trained = timing.seconds(partial(gallery.train, method))
                    gallery.classify(probes[:1])
                one = timing.median(partial(gallery.post, "classify"), [gallery.body([probe]) for probe in probes])
                row(
                    split.title,
                    *(f"{size:,}" for size in sizes),
                    f"`{method}`",
                    *map(duration, (imported, trained, trained / len(split.enrolled), one)),
                    f"{rank1(gallery.classify(probes)):.0f}%",
                    f"{server.index_megabytes():,.0f} MB",
                    *at_most(MOST_MEGABYTES).cells(max(totals), " MB", 0),
                )
                if method != methods[-1]:
                    server.restart()  # So that this method's index is no part of the next one's peak.


def _note_memory(server: Server, totals: list[float]) -> None:
    totals.append(sum(server.memory()))


if __name__ == "__main__":
    run_parts(__doc__, (knuckles, vectors), optional=(faces, million))
