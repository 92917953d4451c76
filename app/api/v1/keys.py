"""Routes for keys."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import Path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.api.dependencies import Admitted, guarded_router
from app.api.operations import NO_CONTENT, WRITING, json_answer, operation
from app.api.v1.galleries import GalleryName
from app.api.v1.pages import Page, Paged, page_answer
from app.errors import KeyNotFound
from app.services.sightings.recorder import source_name
from app.storage.records import Key
from nearspan.schemas.keys import NewKey, Role

router = guarded_router("Keys", "/v1")
KEY_ID = "0660f2a31c9e40c41d9b02aa"
ASKED: dict[str, Any] = {"name": "front door", "role": "recognize", "galleries": ["staff"]}
EXAMPLE = {"id": KEY_ID, **ASKED, "created": 1798894800.0}
ONE = {200: json_answer(Key, EXAMPLE)}
KeyId = Annotated[str, Path(description="The key's id.", examples=[KEY_ID])]
KeyName = Annotated[
    str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$", description="What it is for.")
]
Reach = Annotated[list[GalleryName] | None, Field(max_length=1000, description="Null means every gallery.")]
KeySource = Annotated[
    Annotated[str, AfterValidator(source_name)] | None,
    Field(description="CompreFace's callers cannot name a source. With this, what they recognise is recorded there."),
]


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [ASKED]})

    name: KeyName
    role: Role
    galleries: Reach = None
    source: KeySource = None


class KeyChanges(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"galleries": ["staff", "guests"]}]})

    # A default in the schema would be sent by generated clients, and a null opens every gallery.
    name: KeyName = Field(default_factory=str)
    galleries: Reach = Field(default_factory=list)
    source: KeySource = Field(default_factory=str)


@router.post(
    "/keys", **operation("admin", "Make a key", {201: json_answer(NewKey, {**EXAMPLE, "key": "ns_…"})}, WRITING)
)
def create_key(call: Admitted, body: KeyRequest) -> NewKey:
    """`key` is shown once, and stored hashed.

    - `recognize` may classify and verify. Such a key sits on a kiosk.
    - `enroll` may also read, enrol, import, train and evaluate.
    - `admin` may also rename, delete, export, and make galleries and keys.
    """
    key, secret = call.services.keys.create(call.key, body.name, body.role, body.galleries, body.source)
    return NewKey(**asdict(key), key=secret)


@router.get("/keys", **operation("admin", "List keys", page_answer(Key, EXAMPLE)))
def list_keys(call: Admitted, paging: Paged) -> Page[Key]:
    """The keys made through the API, oldest first."""
    return paging.answer(call.services.keys.page(call.key, paging.after, paging.fetch), lambda key: key.id)


@router.get("/whoami", **operation("enroll", "Read this key", ONE))
async def read_own_key(call: Admitted) -> Key:
    """Its role and its galleries. A `recognize` key finds them in the 403 that it gets."""
    return call.key


@router.patch("/keys/{key_id}", **operation("admin", "Change a key", ONE, [KeyNotFound, *WRITING]))
def update_key(call: Admitted, key_id: KeyId, body: KeyChanges) -> Key:
    """Its name, galleries or source, at once and with the same secret. A field that is left out stays as it is."""
    return call.services.keys.update(call.key, key_id, **body.model_dump(exclude_unset=True))


@router.delete("/keys/{key_id}", **operation("admin", "Revoke a key", NO_CONTENT, [KeyNotFound, *WRITING]))
def revoke_key(call: Admitted, key_id: KeyId) -> None:
    """It stops working at once, on every worker and replica."""
    call.services.keys.revoke(call.key, key_id)
