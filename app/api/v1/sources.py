"""Routes by which cameras and kiosks say that they are online, and that list them."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import NO_CONTENT, WRITING, operation
from app.api.v1.pages import Page, Paged, page_answer
from app.errors import GalleryNotFound, NotFound
from app.services.sightings.recorder import source_name
from nearspan.schemas.passages import Source

router = guarded_router("Sightings", "/v1/galleries/{gallery}")
SOURCE = {"name": "door", "last_heard": "2027-01-02T08:30:00.000Z", "online": True, "heartbeats": True}


class Heartbeat(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"name": "door"}]})

    name: str = Field(description="The `source` with which it asks.")
    online: bool = Field(True, description="False where its camera gives no pictures, or it is stopping.")


@router.post(
    "/sources", **operation("recognize", "Say that a source is online", NO_CONTENT, [GalleryNotFound, *WRITING])
)
def send_heartbeat(call: InGallery, body: Heartbeat) -> None:
    """A camera or a kiosk sends this every 10 seconds. It is online for 30 seconds after each."""
    call.services.presence.heartbeat(call.gallery, source_name(body.name), body.online)


@router.get("/sources", **operation("enroll", "List sources", page_answer(Source, SOURCE), [GalleryNotFound]))
def list_sources(call: InGallery, paging: Paged) -> Page[Source]:
    """Each camera and kiosk that has sent a heartbeat, or has asked about somebody who was there, by name."""
    return paging.answer(call.services.presence.page(call.gallery, paging.after, paging.fetch), lambda one: one.name)


@router.delete("/sources", **operation("admin", "Forget a source", NO_CONTENT, [GalleryNotFound, NotFound]))
def forget_source(call: InGallery, name: Annotated[str, Query(description="Its name.", examples=["door"])]) -> None:
    """For a camera that has been taken down. Its sightings stay, and it is listed again if it is heard again."""
    call.services.presence.forget(call.gallery, source_name(name))
