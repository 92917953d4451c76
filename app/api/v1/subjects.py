"""Routes for subjects and their samples."""

from datetime import date
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Header, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import WRITING, file_answer, json_answer, operation
from app.api.v1.audit import ERASING, TEXT, erasing
from app.api.v1.pages import Page, Paged, page_answer
from app.domain import zone_named
from app.errors import GalleryNotFound, SampleNotFound, SubjectChanged, SubjectExists, SubjectExpired
from app.services.galleries.preconditions import Precondition
from app.storage import subjects
from nearspan.core.display_names import display_name
from nearspan.core.domain import subject_name
from nearspan.errors import InvalidRequest, SubjectNotFound
from nearspan.schemas.galleries import Expires, SubjectDetail, SubjectEntry, SubjectUpdate

router = guarded_router("Subjects", "/v1/galleries/{gallery}")
SAMPLE_ID = "3fa9c1d2e4b5-17"
METADATA: dict[str, Any] = {"Name": "Zoë Adler", "Department": "Sales"}
SAMPLE = {"id": SAMPLE_ID, "filename": "a.jpg", "created": 1798894800.0}
SUBJECT = {200: json_answer(SubjectDetail, {"name": "Zoë", "metadata": METADATA, "samples": [SAMPLE]})}
LISTED = page_answer(
    SubjectEntry, {"name": "Zoë", "metadata": METADATA, "sample_count": 5, "first_sample_id": SAMPLE_ID}
)
NO_SUBJECT, NO_SAMPLE = [GalleryNotFound, SubjectNotFound], [GalleryNotFound, SampleNotFound]


class SubjectChange(BaseModel):
    """A field that is left out stays as it is."""

    model_config = ConfigDict(
        extra="forbid", strict=True, json_schema_extra={"examples": [{"display_name": "Zoë Adler"}]}
    )

    name: str = ""
    merge: bool = False
    prefer: Annotated[
        list[str], Field(description="In a merge, the metadata fields that keep this subject's value.")
    ] = []
    display_name: Annotated[str | None, Field(description="What to call them, in up to 200 characters.")] = None
    expires: Expires = None

    def fields(self) -> SubjectUpdate:
        fields: SubjectUpdate = {}
        if "display_name" in self.model_fields_set:
            fields["display_name"] = display_name(self.display_name)
        if "expires" in self.model_fields_set:
            try:
                fields["expires"] = None if self.expires is None else date.fromisoformat(self.expires).isoformat()
            except ValueError:
                raise InvalidRequest("expires: Give a date such as 2027-03-31, or null for none.") from None
        return fields


class NewMetadata(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"metadata": METADATA}]})

    metadata: dict[str, Any]


GivenName = Annotated[str, Path(description="The subject's name.", examples=["Zoë"])]


async def _subject(subject: GivenName) -> str:
    try:
        return subject_name(subject)
    except InvalidRequest:
        raise subjects.missing() from None


async def _precondition(
    if_match: Annotated[str | None, Header(description="The subject's `etag`, or `*` if they must exist.")] = None,
    if_none_match: Annotated[str | None, Header(description="`*` if they must not exist.")] = None,
) -> Precondition:
    return Precondition(if_match, if_none_match)


OnlyIf = Annotated[Precondition, Depends(_precondition)]
SubjectName = Annotated[str, Depends(_subject)]
SampleId = Annotated[str, Path(description="The sample's id.", examples=[SAMPLE_ID])]
Search = Annotated[str, Query(**TEXT, description="Words in the names or the metadata, in any case or accents.")]
Like = Annotated[
    str,
    Query(
        **TEXT,
        description="A name. Lists it, and those whose name or display name differs only in case, accents and such.",
    ),
]


@router.get("/subjects", **operation("enroll", "List or search subjects", LISTED, [GalleryNotFound]))
def list_subjects(call: InGallery, paging: Paged, search: Search = "", like: Like = "") -> Page[SubjectEntry]:
    """In alphabetical order, whatever their case and accents."""
    found = call.services.catalogue.subjects(call.gallery, search, like.strip(), paging.after, paging.fetch)
    return paging.answer(found, lambda subject: subject.name)


@router.get("/subjects/{subject}", **operation("enroll", "Read a subject", SUBJECT, NO_SUBJECT))
def read_subject(call: InGallery, name: SubjectName, response: Response) -> SubjectDetail:
    """With their samples, in the order of enrolment."""
    subject = call.services.catalogue.subject(call.gallery, name)
    response.headers["ETag"] = subject.etag
    return subject


@router.put(
    "/subjects/{subject}",
    **operation("enroll", "Set a subject's metadata", SUBJECT, [GalleryNotFound, SubjectChanged, *WRITING]),
)
def set_metadata(call: InGallery, subject: GivenName, body: NewMetadata, only_if: OnlyIf) -> SubjectDetail:
    """Replaces it with a JSON object of up to 16 KiB. A subject who does not exist is made, with no samples.

    It comes back with every result that names the subject, also to a `recognize` key.
    """
    return call.services.catalogue.set_metadata(call.key, call.gallery, subject, body.metadata, only_if)


@router.patch(
    "/subjects/{subject}",
    **operation(
        "admin",
        "Change, rename or merge a subject",
        SUBJECT,
        [*NO_SUBJECT, SubjectChanged, SubjectExists, SubjectExpired, *WRITING],
    ),
)
def rename_subject(call: InGallery, name: SubjectName, body: SubjectChange, only_if: OnlyIf) -> SubjectDetail:
    """Once the day `expires` has ended, they are retired: their biometric data is erased, and their attendance stays.

    If the new name is taken, `"merge": true` gives this subject's samples to its owner. A sample that both have is
    kept once. Where their details disagree, the owner's stay, but for the fields in `prefer`.
    """
    new_name, fields = body.name if "name" in body.model_fields_set else None, body.fields()
    if new_name is None and (body.merge or not fields):
        raise InvalidRequest("name: Give a new name, or without `merge` a display_name or expires.")
    changed = call.services.catalogue.update(
        call.key, call.gallery, name, new_name, body.merge, body.prefer, only_if, **fields
    )
    if not fields.get("expires"):
        return changed
    call.services.expiry.retire_due()
    return call.services.catalogue.subject(call.gallery, changed.name)


@router.delete("/subjects/{subject}", **operation("admin", "Erase a subject", ERASING, [*NO_SUBJECT, *WRITING]))
def erase_subject(call: InGallery, name: SubjectName) -> Response:
    """They are unknown at once. Everything that was learned from them then goes, while `erasure_pending` is true.

    So do their sightings, and the pictures of the visitors who are that person. An import then leaves them out.
    """
    return erasing(call.services.erasure.delete_subject(call.key, call.gallery, name))


@router.delete(
    "/subjects/{subject}/samples", **operation("admin", "Retire a subject", ERASING, [*NO_SUBJECT, *WRITING])
)
def retire_subject(call: InGallery, name: SubjectName) -> Response:
    """Erases their samples, all that was learned from them, and the pictures of the visitors who are that person.

    The subject stays, with their details and their attendance. Enrolling them again brings them back.
    """
    return erasing(call.services.erasure.retire(call.key, call.gallery, name))


ZIP = {200: file_answer("application/zip", "`index.html`, with their pictures and CSV files")}
Zone = Annotated[str, Query(max_length=64, description="That of the times and days, such as `Europe/Berlin`.")]


@router.get(
    "/subjects/{subject}/export", **operation("admin", "Export a subject's own data", ZIP, [*NO_SUBJECT, *WRITING])
)
def export_subject(call: InGallery, name: SubjectName, timezone: Zone = "UTC") -> Response:
    """Their details, samples, sightings, attendance and refused attempts, and the changes to their record.

    It is for that person to read, with a browser and a spreadsheet. It names no other subject, and is not for `import`.
    """
    chunks = call.services.own_data.export(call.key, call.gallery, name, zone_named(timezone))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.zip"}
    return StreamingResponse(chunks, 200, headers, "application/zip")


PNG = {200: file_answer("image/png", "The region that was kept")}


@router.get("/samples/{sample_id}/image", **operation("enroll", "See a sample", PNG, NO_SAMPLE))
def sample_image(call: InGallery, sample_id: SampleId) -> Response:
    """The original upload is not kept."""
    return Response(call.services.catalogue.image(call.gallery, sample_id), media_type="image/png")


@router.delete("/samples/{sample_id}", **operation("admin", "Erase a sample", ERASING, [*NO_SAMPLE, *WRITING]))
def erase_sample(call: InGallery, sample_id: SampleId) -> Response:
    """A subject goes with their last sample, unless they have other details or the gallery keeps sightings."""
    return erasing(call.services.erasure.delete_sample(call.key, call.gallery, sample_id))
