"""The shape of an evaluation's result, for the OpenAPI page."""

from dataclasses import dataclass

from app.api.v1.jobs import JOB_ID
from nearspan.schemas.evaluation import EvaluationResult
from nearspan.schemas.jobs import JobReport

EXAMPLE = {
    "results": [
        {
            "label": "pixels + mnsmc + lrc",
            "recipe": {"method": "mnsmc", "representation": "pixels", "projection": "mnsmc", "classifier": "lrc"},
            "rank1": 0.91,
            "rank1_sd": 0.014,
            "rank1_by_split": [0.9, 0.92],
            "rank1_peak": 0.91,
            "peak_dims": 100,
            "eer": 0.03,
            "cmc": [0.91, 0.94, 0.96],
            "det": [{"false_match_rate": 0.001, "false_non_match_rate": 0.12}],
            "histogram": {"edges": [-2.0, 3.0, 8.0], "genuine": [0.1, 0.9], "impostor": [0.99, 0.01]},
            "by_dims": [{"dims": 20, "rank1": 0.81, "rank1_sd": 0.02}],
            "confusions": [{"subject": "Zoë", "confused_with": "Ann", "count": 4}],
            "open_set": None,
            "intervals": {"rank1": {"low": 0.88, "high": 0.93}, "eer": {"low": 0.02, "high": 0.04}},
        }
    ],
    "plots": {name: f"/v1/jobs/{JOB_ID}/plots/{name}.svg" for name in ("cmc", "det", "scores", "dims")},
    "curves": {name: f"/v1/jobs/{JOB_ID}/curves/{name}.csv" for name in ("cmc", "det", "scores", "dims")},
    "scores": f"/v1/jobs/{JOB_ID}/scores.csv",
    "comparisons": f"/v1/jobs/{JOB_ID}/comparisons.csv",
    "subjects": 38,
    "train_per_subject": 10,
    "splits": 2,
    "probes": 2034,
    "strangers": 0,
    "copied_probes": 0,
    "learned_from": None,
    "left_out": [],
    "left_out_count": 0,
    "paired_tests": [],
}


@dataclass(frozen=True)
class EvaluationJob(JobReport):
    result: EvaluationResult | None  # type: ignore[assignment]
