"""The route for the audit trail, and the answer of every route that erases."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Query, Response

from app.api.dependencies import Admitted, guarded_router
from app.api.operations import operation
from app.api.v1.pages import Page, Paged, page_answer
from app.domain import GALLERY_NAME
from app.storage.audit import AuditFilter
from nearspan.core.domain import LONGEST_SUBJECT_NAME, subject_name
from nearspan.schemas.keys import AuditEntry

router = guarded_router("Keys", "/v1")
REFERENCE_HEADER = "Erasure-Reference"
ENTRY = {
    "id": "0660f2a31c9e5177aa30be12",
    "time": 1798894800.0,
    "key_id": "admin",
    "key_name": "admin.key",
    "action": "enroll",
    "gallery": "staff",
    "gallery_erased": False,
    "subject": "Zoë",
    "subject_id": 7,
    "merged_into": None,
    "erasure_pending": None,
    "details": {"samples": 5},
}
REFERENCE = {"description": "Its entry in the audit trail, which says when it is done.", "schema": {"type": "string"}}
ERASING = {204: {"description": "Deleted. The erasure has begun.", "headers": {REFERENCE_HEADER: REFERENCE}}}
WORD: dict[str, Any] = {"pattern": r"^[A-Za-z0-9_]{1,64}$"}
TEXT: dict[str, Any] = {"max_length": LONGEST_SUBJECT_NAME, "pattern": r"^[^\x00]*$"}
TIME = "RFC 3339, in UTC unless it has an offset, or seconds since 1970."


def erasing(reference: str) -> Response:
    return Response(status_code=204, headers={REFERENCE_HEADER: reference})


@router.get("/audit", **operation("admin", "Read the audit trail", page_answer(AuditEntry, ENTRY)))
def read_audit(
    call: Admitted,
    paging: Paged,
    gallery: Annotated[str | None, Query(pattern=GALLERY_NAME, description="A gallery's name, erased or not.")] = None,
    subject: Annotated[str | None, Query(description="A subject's present name.")] = None,
    search: Annotated[str | None, Query(**TEXT, description="Words in a subject's names or metadata.")] = None,
    subject_id: Annotated[int | None, Query(ge=1, lt=2**31, description="A subject's number, erased or not.")] = None,
    action: Annotated[str | None, Query(**WORD, description="Such as `delete_subject`.")] = None,
    key: Annotated[str | None, Query(**WORD, description="The id of the key that acted.")] = None,
    reference: Annotated[str | None, Query(**WORD, description="An entry's id, as an erasure gives it.")] = None,
    since: Annotated[datetime | None, Query(description=f"From this time on. {TIME}")] = None,
    until: Annotated[datetime | None, Query(description=f"Before this time. {TIME}")] = None,
) -> Page[AuditEntry]:
    """Which key changed what, newest first.

    `subject` is the present name: null after an erasure, and the owner's after a merge, whose number is `merged_into`.
    An erased gallery keeps its name here. For an erasure, `erasure_pending` is true until its traces have gone.
    """
    name = None if subject is None else subject_name(subject)
    wanted = AuditFilter(gallery, name, action, key, reference, _seconds(since), _seconds(until), search, subject_id)
    return paging.answer(call.services.audit.page(call.key, wanted, paging.after, paging.fetch), lambda entry: entry.id)


def _seconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None
