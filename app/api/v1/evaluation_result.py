"""The shape of an evaluation's result, for the OpenAPI page."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from app.api.v1.jobs import JOB_ID
from app.services.evaluation.job import MOST_LEFT_OUT_LISTED
from app.services.evaluation.plots import PlotName
from app.services.evaluation.report import MOST_COMPARISONS
from app.services.job_service import JobReport
from nearspan.evaluation.metrics import DetPoint, Histogram, OpenSet
from nearspan.evaluation.summary import MOST_RANKS, DimsRate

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
}


class NamedConfusion(BaseModel):
    subject: str
    confused_with: str
    count: int


class RecipeResult(BaseModel):
    label: str = Field(description="Its name in the plots and the files.")
    recipe: dict[str, Any] = Field(description="Every field of the request, as resolved.")
    rank1: float = Field(description="The mean over the splits, at the recipe's own `dims`. Strangers do not count.")
    rank1_sd: float = Field(description="The sample standard deviation over the splits; 0 for one split.")
    rank1_by_split: list[float]
    rank1_peak: float = Field(description="The best of `rank1` and `by_dims`. It is chosen on the probes.")
    peak_dims: int | None
    eer: float = Field(description="The equal error rate of one-to-one claims.")
    cmc: list[float] = Field(description=f"The share of probes found by rank 1, 2, …, up to {MOST_RANKS}.")
    det: list[DetPoint]
    histogram: Histogram
    by_dims: list[DimsRate] = Field(description="Empty with no sweep, or no projection.")
    confusions: list[NamedConfusion] = Field(description="The commonest wrong answers, summed over the splits.")
    open_set: OpenSet | None = Field(description="Null where there are no strangers.")


class LearnedFrom(BaseModel):
    subjects: int
    samples: int
    shared_subjects: int = Field(description="Those whose names the probes have too.")


class EvaluationResult(BaseModel):
    results: list[RecipeResult] = Field(description="One for each recipe, in the request's order.")
    plots: dict[PlotName, str]
    curves: dict[PlotName, str] = Field(description="Each plot's points, as CSV.")
    scores: str = Field(description="Each probe's answer, as CSV.")
    comparisons: str | None = Field(description=f"Every score, as CSV. Null beyond {MOST_COMPARISONS:,} of them.")
    subjects: int = Field(description="How many are enrolled in a split.")
    train_per_subject: int | None
    splits: int
    probes: int = Field(description="In one split, strangers' included.")
    strangers: int = Field(description="Probes of subjects who are not enrolled.")
    copied_probes: int = Field(description="Probes whose very upload is enrolled or learned from, which flatters.")
    learned_from: LearnedFrom | None = Field(description="The gallery named by `learn_from`.")
    left_out: list[str] = Field(description=f"Subjects with too few samples: the first {MOST_LEFT_OUT_LISTED}.")
    left_out_count: int


@dataclass(frozen=True)
class EvaluationJob(JobReport):
    result: EvaluationResult | None  # type: ignore[assignment]
