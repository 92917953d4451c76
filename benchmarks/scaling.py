"""How the time and the memory of training grow with the gallery."""

from collections.abc import Iterable, Sequence
from functools import partial

from benchmarks.harness import synthetic, timing
from benchmarks.harness.data import Split, by_subject
from benchmarks.harness.gallery import rank1
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, duration, row, table
from benchmarks.harness.server import Server, serving

PICTURE_SUBJECTS = (330, 3300, 33_000)
VECTOR_SUBJECTS = (1000, 10_000, 100_000)
PROBES = 100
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
    run_parts(__doc__, (knuckles, vectors), optional=(faces,))
