"""Routes for keys and the audit trail."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import Path, Response
from pydantic import BaseModel, ConfigDict, Field

from app.api.guard import Admitted, guarded_router
from app.api.operations import NO_CONTENT, WRITING, answer, json_answer, operation
from app.api.v1.galleries import GalleryName
from app.api.v1.paging import Paged, page_answer
from app.domain import Role
from app.errors import KeyNotFound
from app.storage.records import AuditEntry, Key

router = guarded_router("Keys", "/v1")
KEY_ID = "0660f2a31c9e40c41d9b02aa"
ASKED: dict[str, Any] = {"name": "front door", "role": "recognize", "galleries": ["staff"]}
EXAMPLE = {"id": KEY_ID, **ASKED, "created": 1798894800.0}
WHO = {"id": "0660f2a31c9e5177aa30be12", "time": 1798894800.0, "key_id": "admin", "key_name": "admin.key"}
ENTRY = {**WHO, "action": "enroll", "gallery": "staff", "subject": "Zoë", "subject_id": 7, "details": {"samples": 5}}


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [ASKED]})

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$", description="What it is for.")
    role: Role
    galleries: list[GalleryName] | None = Field(None, max_length=1000, description="Null means every gallery.")


@dataclass(frozen=True)
class NewKey(Key):
    key: str


@router.post(
    "/keys", **operation("admin", "Make a key", {201: json_answer(NewKey, {**EXAMPLE, "key": "ns_…"})}, WRITING)
)
def create_key(call: Admitted, body: KeyRequest) -> Response:
    """`key` is shown once, and stored hashed.

    - `recognize` may classify and verify. Such a key sits on a kiosk.
    - `enroll` may also read, enrol, import, train and evaluate.
    - `admin` may also rename, delete, export, and make galleries and keys.
    """
    key, secret = call.services.keys.create(call.key, body.name, body.role, body.galleries)
    return answer({**asdict(key), "key": secret}, 201)


@router.get("/keys", **operation("admin", "List keys", page_answer(Key, EXAMPLE)))
def list_keys(call: Admitted, paging: Paged) -> Response:
    """The keys made through the API, oldest first."""
    return paging.answer(call.services.keys.page(call.key, paging.after, paging.fetch), lambda key: key.id)


@router.get("/whoami", **operation("enroll", "Read this key", {200: json_answer(Key, EXAMPLE)}))
async def read_own_key(call: Admitted) -> Response:
    """Its role and its galleries. A `recognize` key finds them in the 403 that it gets."""
    return answer(call.key)


@router.delete("/keys/{key_id}", **operation("admin", "Revoke a key", NO_CONTENT, [KeyNotFound, *WRITING]))
def revoke_key(call: Admitted, key_id: Annotated[str, Path(description="The key's id.", examples=[KEY_ID])]) -> None:
    """It stops working at once, on every worker and replica."""
    call.services.keys.revoke(call.key, key_id)


@router.get("/audit", **operation("admin", "Read the audit trail", page_answer(AuditEntry, ENTRY)))
def read_audit(call: Admitted, paging: Paged) -> Response:
    """Which key changed what, newest first. The name of a subject or gallery that has been erased is null."""
    return paging.answer(call.services.keys.trail(call.key, paging.after, paging.fetch), lambda entry: entry.id)
