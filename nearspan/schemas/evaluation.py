"""What an evaluation measured."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from nearspan.schemas.fields import Doc
from nearspan.schemas.models import NamedConfusion

PlotName = Literal["cmc", "det", "scores", "dims"]
MOST_RANKS = 1000
MOST_COMPARISONS = 50_000_000  # 200 MB
MOST_LEFT_OUT_LISTED = 1000


@dataclass(frozen=True)
class DetPoint:
    """What one threshold does to one-to-one claims."""

    false_match_rate: float
    false_non_match_rate: float


@dataclass(frozen=True)
class Histogram:
    """The share of genuine and of impostor scores between each pair of edges."""

    edges: list[float]
    genuine: list[float]
    impostor: list[float]


@dataclass(frozen=True)
class OpenSet:
    """What a model's own threshold did. The last three are shares of the enrolled subjects' probes, and sum to 1."""

    threshold: float
    false_match_rate: float
    strangers_named: float
    named_right: float
    named_wrong: float
    rejected: float


@dataclass(frozen=True)
class DimsRate:
    dims: int
    rank1: float
    rank1_sd: float | None


@dataclass(frozen=True)
class Interval:
    """A rate's 95% confidence interval, for other subjects like these."""

    low: float
    high: float


@dataclass(frozen=True)
class PairedTest:
    """Whether two recipes differ in rank-1, on the same probes."""

    first: Annotated[int, Doc("A place in `results`, from 0.")]
    second: int
    difference: Annotated[float, Doc("The first's rank-1 less the second's.")]
    p_value: Annotated[
        float, Doc("How often equally good recipes would differ as much. Two-sided, for this pair alone.")
    ]


@dataclass(frozen=True)
class RecipeResult:
    label: Annotated[str, Doc("Its name in the plots and the files.")]
    recipe: Annotated[dict[str, Any], Doc("Every field of the request, as resolved.")]
    rank1: Annotated[float, Doc("The mean over the splits, at the recipe's own `dims`. Strangers do not count.")]
    rank1_sd: Annotated[float | None, Doc("The sample standard deviation over the splits; null for one split.")]
    rank1_by_split: list[float]
    rank1_peak: Annotated[float, Doc("The best of `rank1` and `by_dims`. It is chosen on the probes.")]
    peak_dims: int | None
    eer: Annotated[float, Doc("The equal error rate of one-to-one claims.")]
    cmc: Annotated[list[float], Doc(f"The share of probes found by rank 1, 2, …, up to {MOST_RANKS}.")]
    det: list[DetPoint]
    histogram: Histogram
    by_dims: Annotated[list[DimsRate], Doc("Empty with no sweep, or no projection.")]
    confusions: Annotated[list[NamedConfusion], Doc("The commonest wrong answers, summed over the splits.")]
    open_set: Annotated[OpenSet | None, Doc("Null where there are no strangers.")]
    intervals: Annotated[
        dict[str, Interval], Doc("Of `rank1` and `eer`, and with strangers of `named_right` and `strangers_named`.")
    ] = field(default_factory=dict)


@dataclass(frozen=True)
class LearnedFrom:
    subjects: int
    samples: int
    shared_subjects: Annotated[int, Doc("Those whose names the probes have too.")]


@dataclass(frozen=True)
class EvaluationResult:
    results: Annotated[list[RecipeResult], Doc("One for each recipe, in the request's order.")]
    plots: dict[PlotName, str]
    curves: Annotated[dict[PlotName, str], Doc("Each plot's points, as CSV.")]
    scores: Annotated[str, Doc("Each probe's answer, as CSV.")]
    comparisons: Annotated[str | None, Doc(f"Every score, as CSV. Null beyond {MOST_COMPARISONS:,} of them.")]
    subjects: Annotated[int, Doc("How many are enrolled in a split.")]
    train_per_subject: int | None
    splits: int
    probes: Annotated[int, Doc("In one split, strangers' included.")]
    strangers: Annotated[int, Doc("Probes of subjects who are not enrolled.")]
    copied_probes: Annotated[int, Doc("Probes whose very upload is enrolled or learned from, which flatters.")]
    learned_from: Annotated[LearnedFrom | None, Doc("The gallery named by `learn_from`.")]
    left_out: Annotated[list[str], Doc(f"Subjects with too few samples: the first {MOST_LEFT_OUT_LISTED}.")]
    left_out_count: int
    paired_tests: Annotated[list[PairedTest], Doc("One for each pair of recipes.")] = field(default_factory=list)
