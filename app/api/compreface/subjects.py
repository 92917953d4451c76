"""CompreFace's routes for subjects."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, model_validator

from app.api.compreface.dialect import compreface_router
from app.api.dependencies import Admitted, needs
from app.api.v1.subjects import SubjectName
from nearspan.core.domain import subject_name
from nearspan.errors import SubjectNotFound

router = compreface_router("/recognition/subjects")


class Named(BaseModel):
    subject: str

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, given: Any) -> Any:
        """CompreFace takes a JSON string for this object, and its .NET SDK renames a subject with one."""
        return {"subject": given} if isinstance(given, str) else given


@router.post("", status_code=201, dependencies=[needs("enroll")])
def add_subject(call: Admitted, body: Named) -> Named:
    return Named(subject=call.services.flat_lists.add_subject(call.key, call.gallery, body.subject))


@router.get("", dependencies=[needs("enroll")])
def list_subjects(call: Admitted) -> dict[str, list[str]]:
    return {"subjects": call.services.flat_lists.names(call.gallery)}


@router.put("/{subject}", dependencies=[needs("admin")])
def rename_subject(call: Admitted, name: SubjectName, body: Named) -> dict[str, bool]:
    """Where the new name is taken, the two are merged."""
    call.services.catalogue.update(call.key, call.gallery, name, body.subject, merge=True)
    return {"updated": subject_name(body.subject) != name}


@router.delete("/{subject}", dependencies=[needs("admin")])
def delete_subject(call: Admitted, name: SubjectName) -> Named:
    call.services.erasure.delete_subject(call.key, call.gallery, name)
    return Named(subject=name)


@router.delete("", dependencies=[needs("admin")])
def delete_subjects(call: Admitted) -> dict[str, int]:
    deleted = 0
    for name in call.services.flat_lists.names(call.gallery):
        with suppress(SubjectNotFound):  # Another request was quicker.
            call.services.erasure.delete_subject(call.key, call.gallery, name)
            deleted += 1
    return {"deleted": deleted}
