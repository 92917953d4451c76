"""CompreFace's routes for subjects."""

from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel

from app.api.compreface.dialect import PREFIX, needs
from app.api.guard import InKeysGallery, guarded_router
from app.api.v1.subjects import SubjectName
from nearspan.core.domain import subject_name
from nearspan.errors import SubjectNotFound

router = guarded_router("CompreFace", f"{PREFIX}/recognition/subjects")


class Named(BaseModel):
    subject: str


@dataclass(frozen=True)
class Names:
    subjects: list[str]


@dataclass(frozen=True)
class Updated:
    updated: bool


@dataclass(frozen=True)
class Deleted:
    deleted: int


@router.post("", **needs("enroll", 201))
def add_subject(call: InKeysGallery, body: Named) -> Named:
    return Named(subject=call.services.listing.add_subject(call.key, call.gallery, body.subject))


@router.get("", **needs("enroll"))
def list_subjects(call: InKeysGallery) -> Names:
    return Names(call.services.listing.names(call.gallery))


@router.put("/{subject}", **needs("admin"))
def rename_subject(call: InKeysGallery, name: SubjectName, body: Named) -> Updated:
    """Where the new name is taken, the two are merged."""
    call.services.catalogue.rename(call.key, call.gallery, name, body.subject, merge=True)
    return Updated(subject_name(body.subject) != name)


@router.delete("/{subject}", **needs("admin"))
def delete_subject(call: InKeysGallery, name: SubjectName) -> Named:
    call.services.erasure.delete_subject(call.key, call.gallery, name)
    return Named(subject=name)


@router.delete("", **needs("admin"))
def delete_subjects(call: InKeysGallery) -> Deleted:
    deleted = 0
    for name in call.services.listing.names(call.gallery):
        with suppress(SubjectNotFound):  # Another request was quicker.
            call.services.erasure.delete_subject(call.key, call.gallery, name)
            deleted += 1
    return Deleted(deleted)
