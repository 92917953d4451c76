"""Routes for visitors: unknown faces, grouped by person."""

from typing import Annotated

from fastapi import Path, Response
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import WRITING, file_answer, json_answer, operation
from app.api.v1.audit import ERASING, erasing
from app.api.v1.enrollment import ENROLLED
from app.api.v1.pages import Page, Paged, page_answer
from app.api.v1.sightings import SIGHTING, VISITOR_ID
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound, SampleNotFound, SubjectExpired, VisitorNotFound
from nearspan.schemas.galleries import Enrolled
from nearspan.schemas.sightings import Visitor

router = guarded_router("Sightings", "/v1/galleries/{gallery}/visitors")
PICTURE_ID = "3fa9c1d2e4b5-1798878312004230"
VISITOR = {
    "id": VISITOR_ID,
    "sighting_count": 3,
    "first_seen": SIGHTING["first_seen"],
    "last_seen": SIGHTING["last_seen"],
    "pictures": [PICTURE_ID],
    "suggestion": {"subject": "0042", "display_name": "Zoë Adler", "score": 2.9, "sample_id": SAMPLE_ID},
}
NO_VISITOR = [GalleryNotFound, VisitorNotFound]
VisitorId = Annotated[str, Path(description="The visitor's id.", examples=[VISITOR_ID])]
PictureId = Annotated[str, Path(description="One of the visitor's `pictures`.", examples=[PICTURE_ID])]


class VisitorsName(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"subject": "Zoë"}]})

    subject: str
    pictures: Annotated[
        list[str] | None, Field(min_length=1, description="Those that were shown. By default, all.")
    ] = None
    sample_id: Annotated[str | None, Field(description="The sample that was shown. It must still be theirs.")] = None


@router.get("", **operation("enroll", "List visitors", page_answer(Visitor, VISITOR), [GalleryNotFound]))
def list_visitors(call: InGallery, paging: Paged) -> Page[Visitor]:
    """Unknown faces, grouped by person, newest first. A gallery has them while `keep_unknown_faces` is on.

    `suggestion` is the member whom a visitor is likely to be. Some strangers get one too, so compare the faces.
    """
    return paging.answer(call.services.visitors.page(call.gallery, paging.after, paging.fetch), lambda one: one.id)


@router.get("/{visitor_id}", **operation("enroll", "Read a visitor", {200: json_answer(Visitor, VISITOR)}, NO_VISITOR))
def read_visitor(call: InGallery, visitor_id: VisitorId) -> Visitor:
    """`GET /sightings?visitor=` lists their sightings."""
    return call.services.visitors.visitor(call.gallery, visitor_id)


PNG = {200: file_answer("image/png", "The face that was kept")}


@router.get("/{visitor_id}/pictures/{picture_id}", **operation("enroll", "See a visitor", PNG, NO_VISITOR))
def visitor_picture(call: InGallery, visitor_id: VisitorId, picture_id: PictureId) -> Response:
    """Only the face is kept, never the whole frame."""
    return Response(call.services.visitors.picture(call.gallery, visitor_id, picture_id), media_type="image/png")


@router.post(
    "/{visitor_id}/enroll",
    **operation(
        "enroll",
        "Name a visitor",
        {201: json_answer(Enrolled, ENROLLED)},
        [*NO_VISITOR, SampleNotFound, SubjectExpired, *WRITING],
    ),
)
def enroll_visitor(call: InGallery, visitor_id: VisitorId, body: VisitorsName) -> Enrolled:
    """Their pictures become samples of that subject, new or known, and their sightings become the subject's."""
    return call.services.visitors.enroll(
        call.key, call.gallery, visitor_id, body.subject, body.pictures, body.sample_id
    )


@router.delete(
    "/{visitor_id}/enroll", **operation("admin", "Undo a visitor's naming", ERASING, [*NO_VISITOR, *WRITING])
)
def unenroll_visitor(call: InGallery, visitor_id: VisitorId) -> Response:
    """The samples that it made are erased, and the visitor has those pictures and their sightings again."""
    return erasing(call.services.visitors.unenroll(call.key, call.gallery, visitor_id))


@router.delete("/{visitor_id}", **operation("admin", "Erase a visitor", ERASING, [*NO_VISITOR, *WRITING]))
def dismiss_visitor(call: InGallery, visitor_id: VisitorId) -> Response:
    """Their pictures and their sightings go. If they come again, they are a new visitor."""
    return erasing(call.services.visitors.dismiss(call.key, call.gallery, visitor_id))
