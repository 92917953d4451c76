"""A finished evaluation as callers see it. The job keeps numbers and ids; names and pictures are made on reading."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection

from app.errors import NotFound
from app.services.evaluation import plots
from app.storage import galleries, samples, subjects
from app.storage.records import Job
from app.storage.store import Store
from nearspan.arrays import Inputs, chunks
from nearspan.evaluation.tally import Evaluation

SCORES_FILE = "scores"
# One probe's outcome, as stored. `sample` and `truth` are ids in the gallery that the probes came from.
SCORE = np.dtype(
    [
        ("recipe", "<i2"),
        ("split", "<i2"),
        ("sample", "<i8"),
        ("truth", "<i8"),
        ("answer", "<i8"),
        ("score", "<f4"),
        ("rank", "<i4"),
    ]
)
COLUMNS = ("recipe", "split", "truth", "answer", "score", "rank", "filename", "sample_id")
ROWS_AT_A_TIME = 20_000
# Where a spreadsheet would start a formula: at a cell's start, and in some locales after a semicolon.
FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@－＝＋＠])|^(?=[\t\r])")
STAGES = ("representation", "projection", "classifier")
SETTINGS = ("size", "equalize", "pca_dims", "dims", "neighbors", "ridge", "rank", "false_match_rate")


def present(connection: Connection, job: Job) -> dict[str, Any]:
    """The job's result, with the subjects' present names and the addresses of its files."""
    stored = job.result or {}
    confused = [c[side] for r in stored["results"] for c in r["confusions"] for side in ("subject", "confused_with")]
    names = _names(connection, job.gallery_id, confused + stored["left_out"])
    results = [
        {
            "label": label,
            **result,
            "confusions": [
                {**c, "subject": names[c["subject"]], "confused_with": names[c["confused_with"]]}
                for c in result["confusions"]
                if c["subject"] in names and c["confused_with"] in names
            ],
        }
        for label, result in zip(_labels([r["recipe"] for r in stored["results"]]), stored["results"], strict=True)
    ]
    return {
        **stored,
        "results": results,
        "left_out": [names[subject] for subject in stored["left_out"] if subject in names],
        "plots": {name: f"/v1/jobs/{job.id}/plots/{name}.svg" for name in get_args(plots.PlotName)},
        "scores": f"/v1/jobs/{job.id}/scores.csv",
    }


def plot(job: Job, name: plots.PlotName) -> bytes:
    evaluations = TypeAdapter(list[Evaluation]).validate_python(_result(job)["results"])
    labels = _labels([asdict(evaluation.recipe) for evaluation in evaluations])
    return plots.draw(name, list(zip(labels, evaluations, strict=True)))


def scores_csv(store: Store, job: Job) -> Iterator[str]:
    """The file in pieces. A job that has none is refused at once, before the first piece is asked for."""
    result = _result(job)
    total = len(result["results"]) * result["splits"] * result["probes"]

    def pieces() -> Iterator[str]:
        yield _csv([COLUMNS])
        for part in chunks(total, ROWS_AT_A_TIME):
            start, length = part.start * SCORE.itemsize, (part.stop - part.start) * SCORE.itemsize
            scores = np.frombuffer(store.blobs.read(job.files[SCORES_FILE], start, length), SCORE)
            with store.database.read() as connection:
                rows = _rows(connection, job, scores)
            yield _csv(rows)

    return pieces()


def _result(job: Job) -> dict[str, Any]:
    if job.type != "evaluate":
        raise NotFound(f"Only an evaluation has scores and plots, and this job's type is {job.type}.")
    if job.status != "succeeded" or job.result is None:
        raise NotFound(f"An evaluation has scores and plots once it has succeeded. This one's status is {job.status}.")
    if job.tainted or job.result.get("erased"):
        raise NotFound("This evaluation's scores and plots went with samples that were deleted. Evaluate again.")
    return job.result


def _rows(connection: Connection, job: Job, scores: Inputs) -> list[tuple[Any, ...]]:
    """A subject who has since been merged into another has no name."""
    source = galleries.live(galleries.by_id(connection, job.probe_gallery_id or job.gallery_id))
    truths = _names(connection, source.id, np.unique(scores["truth"]).tolist())
    answers = _names(connection, job.gallery_id, np.unique(scores["answer"]).tolist())
    probes = samples.by_ids(connection, source.id, np.unique(scores["sample"]).tolist())
    files = {sample.id: sample.filename or "" for sample in probes}
    truths, answers, files = ({key: _inert(text) for key, text in of.items()} for of in (truths, answers, files))
    return [
        (
            recipe,
            split,
            truths.get(truth),
            answers.get(answer),
            f"{score:.6g}",
            rank or None,
            files.get(sample),
            source.sample_id(sample),
        )
        for recipe, split, sample, truth, answer, score, rank in scores.tolist()
    ]


def _names(connection: Connection, gallery_id: int, ids: Sequence[int]) -> dict[int, str]:
    return {id_: subject.name for id_, subject in subjects.by_ids(connection, gallery_id, sorted(set(ids))).items()}


def _inert(text: str) -> str:
    """An apostrophe makes a spreadsheet show what follows as text."""
    return FORMULA_START.sub("'", text)


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _labels(recipes: Sequence[dict[str, Any]]) -> list[str]:
    """Each recipe's stages, and the settings in which it differs from others with the same stages."""
    names = [" + ".join(recipe[stage] for stage in STAGES if recipe[stage] != "none") for recipe in recipes]
    labels = []
    for name, recipe in zip(names, recipes, strict=True):
        twins = [other for other_name, other in zip(names, recipes, strict=True) if other_name == name]
        differing = [field for field in SETTINGS if any(other[field] != recipe[field] for other in twins)]
        labels.append(", ".join([name, *(f"{field} {_shown(recipe[field])}" for field in differing)]))
    return labels


def _shown(value: Any) -> str:
    return "×".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()
