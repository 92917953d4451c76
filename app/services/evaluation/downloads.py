"""An evaluation's numbers as CSV: each probe's answer, every comparison, and each curve's points.

A job that has no such file is refused at once, before the first piece is asked for.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from app.errors import NotFound
from app.services.evaluation import report
from app.services.evaluation.report import COMPARISONS_FILE, SCORE, SCORES_FILE, SUBJECT_ID
from app.services.spreadsheets import csv_lines, inert
from app.storage import galleries, samples
from app.storage.records import Job
from app.storage.store import Store
from nearspan.core.arrays import Inputs, chunks
from nearspan.evaluation.summary import Evaluation
from nearspan.schemas.evaluation import MOST_COMPARISONS, PlotName

SCORE_COLUMNS = ("recipe", "split", "truth", "answer", "score", "rank", "filename", "sample_id")
COMPARISON_COLUMNS = ("recipe", "split", "truth", "filename", "sample_id", "subject", "genuine", "score")
ROWS_AT_A_TIME = 20_000
COMPARISONS_AT_A_TIME = 100_000


class NamedTrial(NamedTuple):
    recipe: str
    split: int
    truth: str
    answer: str
    score: str
    rank: int | None
    filename: str
    sample_id: str


def scores_csv(store: Store, job: Job) -> Iterator[str]:
    parts = chunks(_trial_count(job), ROWS_AT_A_TIME)
    pieces = (csv_lines(_named(store, job, _read(store, job, SCORES_FILE, SCORE, part))) for part in parts)
    return chain([csv_lines([SCORE_COLUMNS])], pieces)


def comparisons_csv(store: Store, job: Job) -> Iterator[str]:
    total = _trial_count(job)
    if COMPARISONS_FILE not in job.files:
        raise NotFound(
            f"This evaluation did not keep its comparisons. Evaluate again, with at most {MOST_COMPARISONS:,} "
            "as recipes × repeats × probes × subjects."
        )
    return chain([csv_lines([COMPARISON_COLUMNS])], _comparisons(store, job, total))


def curve_csv(job: Job, name: PlotName) -> str:
    columns, points = CURVES[name]
    rows = [(inert(label), *point) for label, result in report.curves(job) for point in points(result)]
    return csv_lines([("recipe", *columns), *rows])


def _trial_count(job: Job) -> int:
    result = report.result_of(job)
    return len(result["results"]) * result["splits"] * result["probes"]


def _read(store: Store, job: Job, file: str, row: np.dtype[Any], rows: slice, offset: int = 0) -> Inputs:
    start, length = offset + rows.start * row.itemsize, (rows.stop - rows.start) * row.itemsize
    return np.frombuffer(store.blobs.read(job.files[file], start, length), row)


def _named(store: Store, job: Job, trials: Inputs) -> list[NamedTrial]:
    with store.database.read() as connection:
        source = galleries.live(galleries.by_id(connection, job.probe_gallery_id or job.gallery_id))
        truths = report.present_names(connection, source.id, trials["truth"].tolist())
        answers = report.present_names(connection, job.gallery_id, trials["answer"].tolist())
        probes = samples.by_ids(connection, source.id, np.unique(trials["sample"]).tolist())
    files, labels = {sample.id: sample.filename or "" for sample in probes}, list(map(inert, report.labels(job)))
    truths, answers, files = ({key: inert(text) for key, text in of.items()} for of in (truths, answers, files))
    return [
        NamedTrial(
            labels[recipe],
            split,
            truths.get(truth, ""),
            answers.get(answer, ""),
            f"{score:.7g}",
            rank or None,
            files.get(sample, ""),
            source.sample_id(sample),
        )
        for recipe, split, sample, truth, answer, score, rank in trials.tolist()
    ]


def _comparisons(store: Store, job: Job, total: int) -> Iterator[str]:
    count = report.result_of(job)["subjects"]
    ids = _read(store, job, COMPARISONS_FILE, SUBJECT_ID, slice(0, count)).tolist()
    with store.database.read() as connection:
        names = report.present_names(connection, job.gallery_id, ids)
    # There are millions of lines, so whatever repeats is quoted once.
    impostor, genuine = ([_cells(inert(names.get(id_, "")), flag) for id_ in ids] for flag in (0, 1))
    row = report.comparison_row(count)
    for part in chunks(total, COMPARISONS_AT_A_TIME // count):
        trials = _named(store, job, _read(store, job, SCORES_FILE, SCORE, part))
        rows, lines = _read(store, job, COMPARISONS_FILE, row, part, count * SUBJECT_ID.itemsize), []
        for trial, own, scores in zip(trials, rows["genuine"].tolist(), rows["scores"].tolist(), strict=True):
            probe = _cells(trial.recipe, trial.split, trial.truth, trial.filename, trial.sample_id)
            subjects = impostor if own >= count else [*impostor[:own], genuine[own], *impostor[own + 1 :]]
            lines += [f"{probe}{subject}{score:.7g}\r\n" for subject, score in zip(subjects, scores, strict=True)]
        yield "".join(lines)


def _cells(*values: object) -> str:
    """The start of a line, up to the comma before its next cell."""
    return csv_lines([(*values, "")]).removesuffix("\r\n")


def _bins(result: Evaluation) -> Iterable[tuple[float, ...]]:
    bins = result.histogram
    return ((*edges, *shares) for edges, *shares in zip(pairwise(bins.edges), bins.genuine, bins.impostor, strict=True))


def _sweep(result: Evaluation) -> Iterable[tuple[float | None, ...]]:
    swept = [(point.dims, point.rank1, point.rank1_sd) for point in result.by_dims]
    return swept or [(result.recipe.dims, result.rank1, result.rank1_sd)]


CURVES: dict[PlotName, tuple[tuple[str, ...], Callable[[Evaluation], Iterable[tuple[Any, ...]]]]] = {
    "cmc": (("rank", "rate"), lambda result: enumerate(result.cmc, 1)),
    "det": (
        ("false_match_rate", "false_non_match_rate"),
        lambda result: ((point.false_match_rate, point.false_non_match_rate) for point in result.det),
    ),
    "scores": (("from_score", "to_score", "genuine", "impostor"), _bins),
    "dims": (("dims", "rank1", "rank1_sd"), _sweep),
}
