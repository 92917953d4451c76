"""Routes for training and for models."""

from typing import Annotated

from fastapi import Path, Response
from pydantic import ConfigDict, Field, StrictBool

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import NO_CONTENT, WRITING, json_answer, operation
from app.api.v1.jobs import JOB_ERRORS, Wait, answer_job, job_answers
from app.api.v1.pages import Page, Paged, bad_cursor, page_answer
from app.api.v1.recipes import Number, RecipeChoices
from app.errors import GalleryNotFound, ModelNotFound, StorageFull
from nearspan.core.recipe import Choices
from nearspan.errors import NotEnoughSamples, NotTrained
from nearspan.schemas.models import Model

router = guarded_router("Models", "/v1/galleries/{gallery}")
NO_MODEL = [GalleryNotFound, ModelNotFound]
EXAMPLE = {
    "version": 3,
    "recipe": {"method": "mnsmc", "representation": "pixels", "projection": "mnsmc", "classifier": "lrc", "dims": 100},
    "threshold": 4.1,
    "subjects": 38,
    "samples": 263,
    "quality": {"measured": True, "note": None, "rank1": 0.97, "rejected": 0.04, "confusions": [], "suspects": []},
    "active": True,
    "automatic": False,
    "damaged": False,
    "created": 1798894801.2,
}
Version = Annotated[int, Path(ge=0, lt=2**31, description="The model's version.", examples=[1])]


class TrainRequest(RecipeChoices):
    model_config = ConfigDict(json_schema_extra={"examples": [{"method": "auto"}]})

    # A default in the schema would be sent by generated clients, and would loosen a strict gallery.
    false_match_rate: Number = Field(
        default_factory=lambda: Choices.false_match_rate,
        gt=0,
        le=1,
        description="The share of strangers who may be given a name. By default the gallery's, which starts at 0.01.",
    )
    activate: StrictBool = Field(True, description="Serve this model once it is trained.")


ONE = {200: json_answer(Model, EXAMPLE)}


@router.post(
    "/train",
    **operation("enroll", "Train a model", job_answers("train", EXAMPLE), [*JOB_ERRORS, NotEnoughSamples]),
)
async def train(call: InGallery, body: TrainRequest | None = None, wait: Wait = False) -> Response:
    """No body, or `{}`, means `auto`. The job's result is the model.

    From then on the gallery retrains itself in the background, by this request, whenever it outgrows its model.
    """
    body = body or TrainRequest()
    if "false_match_rate" not in body.model_fields_set:
        body.false_match_rate = call.gallery.choices.false_match_rate
    job = await call.blocking(call.services.training.submit, call.key, call.gallery, body.choices(), body.activate)
    return await answer_job(call, job, wait)


@router.get("/models", **operation("enroll", "List models", page_answer(Model, EXAMPLE), [GalleryNotFound]))
def list_models(call: InGallery, paging: Paged) -> Page[Model]:
    """Oldest first. Of the `automatic` ones, only the last few are kept."""
    after = paging.after or "0"
    if not (after.isascii() and after.isdigit() and len(after) < 10):
        raise bad_cursor()
    found = call.services.versions.page(call.gallery, int(after), paging.fetch)
    return paging.answer(found, lambda model: model.version)


@router.get("/models/{version}", **operation("enroll", "Read a model", ONE, NO_MODEL))
def read_model(call: InGallery, version: Version) -> Model:
    """With its recipe and its quality report."""
    return call.services.versions.get(call.gallery, version)


@router.post(
    "/models/{version}/activate",
    **operation("enroll", "Serve a model", ONE, [*NO_MODEL, NotTrained, StorageFull]),
)
def activate_model(call: InGallery, version: Version) -> Model:
    """It serves the present subjects. Going back to an older one suspends retraining until the next `train`."""
    return call.services.versions.activate(call.key, call.gallery, version)


@router.delete("/models/{version}", **operation("admin", "Delete a model", NO_CONTENT, [*NO_MODEL, *WRITING]))
def delete_model(call: InGallery, version: Version) -> None:
    """Deleting the active one leaves the gallery untrained. It keeps its recipe and its false match rate."""
    call.services.versions.delete(call.key, call.gallery, version)
