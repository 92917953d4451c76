"""Routes for subjects and their samples."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Response
from pydantic import BaseModel, ConfigDict

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import WRITING, file_answer, json_answer, operation
from app.api.v1.audit import ERASING, erasing
from app.api.v1.pages import Page, Paged, page_answer
from app.errors import GalleryNotFound, SampleNotFound, SubjectExists
from app.storage import subjects
from nearspan.core.domain import LONGEST_SUBJECT_NAME, subject_name
from nearspan.errors import InvalidRequest, SubjectNotFound
from nearspan.schemas.galleries import SubjectDetail, SubjectEntry

router = guarded_router("Subjects", "/v1/galleries/{gallery}")
SAMPLE_ID = "3fa9c1d2e4b5-17"
METADATA: dict[str, Any] = {"Name": "Zoë Adler", "Department": "Sales"}
SAMPLE = {"id": SAMPLE_ID, "filename": "a.jpg", "created": 1798894800.0}
SUBJECT = {200: json_answer(SubjectDetail, {"name": "Zoë", "metadata": METADATA, "samples": [SAMPLE]})}
LISTED = page_answer(
    SubjectEntry, {"name": "Zoë", "metadata": METADATA, "sample_count": 5, "first_sample_id": SAMPLE_ID}
)
NO_SUBJECT, NO_SAMPLE = [GalleryNotFound, SubjectNotFound], [GalleryNotFound, SampleNotFound]


class NewName(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"name": "Zoë Adler"}]})

    name: str
    merge: bool = False


class NewMetadata(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"metadata": METADATA}]})

    metadata: dict[str, Any]


GivenName = Annotated[str, Path(description="The subject's name.", examples=["Zoë"])]


async def _subject(subject: GivenName) -> str:
    try:
        return subject_name(subject)
    except InvalidRequest:
        raise subjects.missing() from None


SubjectName = Annotated[str, Depends(_subject)]
SampleId = Annotated[str, Path(description="The sample's id.", examples=[SAMPLE_ID])]
TEXT: dict[str, Any] = {"max_length": LONGEST_SUBJECT_NAME, "pattern": r"^[^\x00]*$"}
Search = Annotated[str, Query(**TEXT, description="Words in the name or the metadata, in any case or accents.")]
Like = Annotated[
    str, Query(**TEXT, description="A name. Lists it, and those that differ only in case, accents, spaces and such.")
]


@router.get("/subjects", **operation("enroll", "List or search subjects", LISTED, [GalleryNotFound]))
def list_subjects(call: InGallery, paging: Paged, search: Search = "", like: Like = "") -> Page[SubjectEntry]:
    """In alphabetical order, whatever their case and accents."""
    found = call.services.catalogue.subjects(call.gallery, search, like.strip(), paging.after, paging.fetch)
    return paging.answer(found, lambda subject: subject.name)


@router.get("/subjects/{subject}", **operation("enroll", "Read a subject", SUBJECT, NO_SUBJECT))
def read_subject(call: InGallery, name: SubjectName) -> SubjectDetail:
    """With their samples, in the order of enrolment."""
    return call.services.catalogue.subject(call.gallery, name)


@router.put(
    "/subjects/{subject}", **operation("enroll", "Set a subject's metadata", SUBJECT, [GalleryNotFound, *WRITING])
)
def set_metadata(call: InGallery, subject: GivenName, body: NewMetadata) -> SubjectDetail:
    """Replaces it with a JSON object of up to 16 KiB. A subject who does not exist is made, with no samples.

    It comes back with every result that names the subject, also to a `recognize` key.
    """
    return call.services.catalogue.set_metadata(call.key, call.gallery, subject, body.metadata)


@router.patch(
    "/subjects/{subject}",
    **operation("admin", "Rename or merge a subject", SUBJECT, [*NO_SUBJECT, SubjectExists, *WRITING]),
)
def rename_subject(call: InGallery, name: SubjectName, body: NewName) -> SubjectDetail:
    """If the new name is taken, `"merge": true` gives this subject's samples to its owner.

    A sample that both have is kept once. Where their metadata disagree, the owner's stays.
    """
    return call.services.catalogue.rename(call.key, call.gallery, name, body.name, body.merge)


@router.delete("/subjects/{subject}", **operation("admin", "Erase a subject", ERASING, [*NO_SUBJECT, *WRITING]))
def erase_subject(call: InGallery, name: SubjectName) -> Response:
    """They are unknown at once. Everything that was learned from them then goes, while `erasure_pending` is true."""
    return erasing(call.services.erasure.delete_subject(call.key, call.gallery, name))


PNG = {200: file_answer("image/png", "The region that was kept")}


@router.get("/samples/{sample_id}/image", **operation("enroll", "See a sample", PNG, NO_SAMPLE))
def sample_image(call: InGallery, sample_id: SampleId) -> Response:
    """The original upload is not kept."""
    return Response(call.services.catalogue.image(call.gallery, sample_id), media_type="image/png")


@router.delete("/samples/{sample_id}", **operation("admin", "Erase a sample", ERASING, [*NO_SAMPLE, *WRITING]))
def erase_sample(call: InGallery, sample_id: SampleId) -> Response:
    """A subject goes with their last sample, unless they have metadata or the gallery keeps sightings."""
    return erasing(call.services.erasure.delete_sample(call.key, call.gallery, sample_id))
