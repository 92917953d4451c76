"""A finished evaluation as callers see it. The job keeps numbers and ids; names and pictures are made on reading."""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection

from app.errors import NotFound
from app.services.evaluation import plots
from app.services.evaluation.labels import labels_of
from app.storage import audit, subjects
from app.storage.records import Job
from nearspan.evaluation.summary import Evaluation
from nearspan.schemas.evaluation import PlotName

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
# The enrolled subjects' ids, and then a `comparison_row` for each row of the scores' file.
COMPARISONS_FILE = "comparisons"
SUBJECT_ID = np.dtype("<i8")


def comparison_row(subjects: int) -> np.dtype[np.void]:
    """The place of a probe's own subject, past the last for a stranger, and its score against each."""
    return np.dtype([("genuine", "<i4"), ("scores", "<f4", (subjects,))])


def present(connection: Connection, job: Job) -> dict[str, Any]:
    """The job's result, with the subjects' present names and the addresses of its files."""
    stored, folder = job.result or {}, f"/v1/jobs/{job.id}"
    confused = [c[side] for r in stored["results"] for c in r["confusions"] for side in ("subject", "confused_with")]
    names = present_names(connection, job.gallery_id, confused + stored["left_out"])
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
        for label, result in zip(labels(job), stored["results"], strict=True)
    ]
    return {
        "learned_from": None,
        **stored,
        "results": results,
        "left_out": [names[subject] for subject in stored["left_out"] if subject in names],
        "plots": {name: f"{folder}/plots/{name}.svg" for name in get_args(PlotName)},
        "curves": {name: f"{folder}/curves/{name}.csv" for name in get_args(PlotName)},
        "scores": f"{folder}/scores.csv",
        "comparisons": f"{folder}/comparisons.csv" if COMPARISONS_FILE in job.files else None,
    }


def labels(job: Job) -> list[str]:
    return labels_of([result["recipe"] for result in (job.result or {})["results"]], job.params.get("names", ()))


def curves(job: Job) -> plots.Curves:
    evaluations = TypeAdapter(list[Evaluation]).validate_python(result_of(job)["results"])
    return list(zip(labels(job), evaluations, strict=True))


def result_of(job: Job) -> dict[str, Any]:
    """The stored result of a job whose scores and plots may be read."""
    if job.type != "evaluate":
        raise NotFound(f"Only an evaluation has scores and plots, and this job's type is {job.type}.")
    if job.status != "succeeded" or job.result is None:
        raise NotFound(f"An evaluation has scores and plots once it has succeeded. This one's status is {job.status}.")
    if job.tainted or job.result.get("erased"):
        raise NotFound("This evaluation's scores and plots went with samples that were deleted. Evaluate again.")
    return job.result


def present_names(connection: Connection, gallery_id: int, ids: Iterable[int]) -> dict[int, str]:
    """A subject who has since been merged into another has that one's name. One who was deleted has none."""
    wanted = set(ids)
    names = {id_: subject.name for id_, subject in subjects.by_ids(connection, gallery_id, sorted(wanted)).items()}
    if nameless := wanted - names.keys():
        heirs = {old: heir for (_, old), heir in audit.merges(connection, [gallery_id]).items() if old in nameless}
        found = subjects.by_ids(connection, gallery_id, sorted(set(heirs.values())))
        names |= {old: found[heir].name for old, heir in heirs.items() if heir in found}
    return names
