"""The route that lists refused attempts."""

from typing import Annotated

from fastapi import Query

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import operation
from app.api.v1.pages import Page, Paged, bad_cursor, page_answer
from app.api.v1.sightings import During
from app.errors import GalleryNotFound
from app.services.sightings.recorder import source_name
from app.storage.records import number_in
from nearspan.core.domain import subject_name
from nearspan.schemas.attempts import Attempt

router = guarded_router("Sightings", "/v1/galleries/{gallery}")
ATTEMPT = {
    "id": "3fa9c1d2e4b5-1798878600214377",
    "cause": "picture",
    "subject": "Zoë",
    "claimed": None,
    "source": "door",
    "first_seen": "2027-01-02T08:30:00.000Z",
    "last_seen": "2027-01-02T08:30:02.400Z",
}


@router.get(
    "/attempts", **operation("admin", "List refused attempts", page_answer(Attempt, ATTEMPT), [GalleryNotFound])
)
def list_attempts(
    call: InGallery,
    paging: Paged,
    period: During,
    subject: Annotated[str | None, Query(description="A subject who was shown, or claimed.")] = None,
    source: Annotated[str | None, Query(description="A camera's or door's name.")] = None,
) -> Page[Attempt]:
    """Faces that were refused as `not_live`, and each `verify` that failed, the last recorded first.

    Only requests with a `source` are recorded, in a gallery that keeps sightings, and for as long as those.
    """
    before = number_in(paging.after)
    if paging.after and before is None:
        raise bad_cursor()
    wanted = subject_name(subject) if subject else None, source_name(source) if source else None
    found = call.services.attempts.page(call.gallery, period, *wanted, before, paging.fetch)
    return paging.answer(found, lambda attempt: attempt.id)
