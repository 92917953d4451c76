"""Routes for evaluating recipes, and for an evaluation's scores and plots."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from fastapi import Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from app.api.dependencies import Admitted, InGallery, guarded_router
from app.api.operations import file_answer, operation
from app.api.v1.evaluation_result import EXAMPLE, EvaluationJob
from app.api.v1.jobs import JOB_ERRORS, JobId, Wait, answer_job, job_answers
from app.api.v1.recipes import Number, RecipeChoices
from app.domain import GALLERY_NAME
from app.errors import JobNotFound, NotFound
from app.services.evaluation import downloads, plots, report
from app.services.evaluation.plan import EvaluationPlan
from app.storage.records import Job
from nearspan.core.recipe import MOST_DIMS
from nearspan.errors import NotEnoughSamples
from nearspan.schemas.evaluation import PlotName

router = guarded_router("Evaluating", "/v1")
MOST_RECIPES, MOST_REPEATS, MOST_SWEPT = 32, 100, 200
ANSWERS = {status: {**one, "model": EvaluationJob} for status, one in job_answers("evaluate", EXAMPLE).items()}
NO_FILE = [JobNotFound, NotFound]
# Opened by itself, an SVG is a document. Ours needs its inline styles and nothing else.
PLOT_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
Plot = Annotated[PlotName, Path(examples=["cmc"])]
Seed = Annotated[StrictInt, Field(ge=0, lt=2**63, description="Decides the splits and the noise.")]


class RandomSplits(BaseModel):
    """Enrol some samples of each subject and probe with the rest. Subjects with none to spare are left out."""

    model_config = ConfigDict(extra="forbid")

    type: Literal["random"]
    train_per_subject: StrictInt | None = Field(
        None, ge=1, lt=2**31, description="By default, half of what the typical subject has."
    )
    repeats: StrictInt = Field(5, ge=1, le=MOST_REPEATS)
    seed: Seed = 0


class ProbeGallery(BaseModel):
    """Train on this gallery and probe with another. Its subjects that this one lacks are strangers."""

    model_config = ConfigDict(extra="forbid")

    type: Literal["probes"]
    gallery: str = Field(pattern=GALLERY_NAME)
    seed: Seed = 0


class NamedRecipe(RecipeChoices):
    name: str | None = Field(
        None,
        pattern=r"^[^\x00-\x1f\x7f-\x9f\ufffe\uffff]{1,100}$",
        description="What to call it in the result, the plots and the files.",
    )


class EvaluateRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"recipes": [{"method": "auto"}, {"method": "nomr"}], "protocol": {"type": "random"}}]
        },
    )

    recipes: list[NamedRecipe] = Field(
        default_factory=lambda: [NamedRecipe.model_validate({})], min_length=1, max_length=MOST_RECIPES
    )
    protocol: RandomSplits | ProbeGallery = Field(
        default_factory=lambda: RandomSplits.model_validate({"type": "random"}), discriminator="type"
    )
    dims: list[Annotated[StrictInt, Field(ge=1, le=MOST_DIMS)]] | None = Field(
        None, max_length=MOST_SWEPT, description="Dimensions to sweep, lowered to the most that a projection has."
    )
    salt_and_pepper: Number | None = Field(
        None, ge=0, le=1, description="The share of each probe's pixels to turn black or white."
    )
    learn_from: str | None = Field(
        None, pattern=GALLERY_NAME, description="A gallery to learn the projection on. This one is then only enrolled."
    )

    def plan(self, teacher_id: int | None) -> EvaluationPlan:
        return EvaluationPlan(
            recipes=[recipe.choices() for recipe in self.recipes],
            names=[recipe.name for recipe in self.recipes],
            teacher_id=teacher_id,
            dims=tuple(self.dims or ()),
            salt_and_pepper=self.salt_and_pepper or 0.0,
            **self.protocol.model_dump(exclude={"type", "gallery"}),
        )


@router.post(
    "/galleries/{gallery}/evaluate",
    **operation("enroll", "Evaluate recipes", ANSWERS, [*JOB_ERRORS, NotEnoughSamples]),
)
async def evaluate(call: InGallery, body: EvaluateRequest | None = None, wait: Wait = False) -> Response:
    """Measure each recipe on probes that it was not trained on. No model changes. No body means `auto` on five splits.

    Rates are from 0 to 1. `rank1` is at the recipe's own `dims`. `rank1_peak`, the best of a sweep, is chosen on the
    probes and so flatters. `open_set` is given where there are strangers.
    """
    job = await call.blocking(_submit, call, body or EvaluateRequest.model_validate({}))
    return await answer_job(call, job, wait)


def _submit(call: InGallery, body: EvaluateRequest) -> Job:
    protocol, services = body.protocol, call.services
    probes = services.catalogue.gallery(call.key, protocol.gallery) if protocol.type == "probes" else None
    teacher_id = services.catalogue.gallery(call.key, body.learn_from).id if body.learn_from else None
    return services.evaluations.submit(call.key, call.gallery, probes, body.plan(teacher_id))


def _csv_file(summary: str, columns: Sequence[str]) -> dict[str, Any]:
    return operation("enroll", summary, {200: file_answer("text/csv", "UTF-8.", ",".join(columns))}, NO_FILE)


def _attachment(filename: str, pieces: Iterable[str]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingResponse(pieces, headers=headers, media_type="text/csv")


@router.get("/jobs/{job_id}/scores.csv", **_csv_file("Download an evaluation's answers", downloads.SCORE_COLUMNS))
def download_scores(call: Admitted, job_id: JobId) -> Response:
    """One row for each recipe, split and probe. `answer` is the best subject, and `rank` the true one's place.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    job = call.services.jobs.job(call.key, job_id)
    return _attachment("scores.csv", downloads.scores_csv(call.services.store, job))


@router.get(
    "/jobs/{job_id}/comparisons.csv",
    **_csv_file("Download every genuine and impostor score", downloads.COMPARISON_COLUMNS),
)
def download_comparisons(call: Admitted, job_id: JobId) -> Response:
    """One row for each recipe, split, probe and enrolled subject. `genuine` is 1 where that is the probe's own."""
    job = call.services.jobs.job(call.key, job_id)
    return _attachment("comparisons.csv", downloads.comparisons_csv(call.services.store, job))


@router.get("/jobs/{job_id}/curves/{plot}.csv", **_csv_file("Download a plot's points", ("recipe", "rank", "rate")))
def download_curve(call: Admitted, job_id: JobId, plot: Plot) -> Response:
    """One row for each recipe and point. The columns after `recipe` depend on the plot."""
    return _attachment(f"{plot}-curve.csv", [downloads.curve_csv(call.services.jobs.job(call.key, job_id), plot)])


@router.get(
    "/jobs/{job_id}/plots/{plot}.svg",
    **operation("enroll", "Draw an evaluation's plot", {200: file_answer("image/svg+xml", "The plot.")}, NO_FILE),
)
def draw_plot(
    call: Admitted,
    job_id: JobId,
    plot: Plot,
    width: Annotated[plots.Width, Query(description="`narrow` suits a phone, or one column of a paper.")] = "wide",
) -> Response:
    """The CMC, the DET curve, genuine against impostor scores, or rank-1 against dimension."""
    svg = plots.draw(plot, report.curves(call.services.jobs.job(call.key, job_id)), width)
    return Response(svg, headers=PLOT_HEADERS, media_type="image/svg+xml")
