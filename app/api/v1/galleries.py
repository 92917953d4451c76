"""Routes for galleries."""

from typing import Annotated

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import Admitted, InGallery, guarded_router
from app.api.operations import WRITING, answer, file_answer, json_answer, operation
from app.api.v1.audit import ERASING, erasing
from app.api.v1.pages import Page, Paged, page_answer
from app.domain import GALLERY_NAME
from app.errors import GalleryExists, GalleryNotFound
from app.storage.records import GalleryRow
from nearspan.core.domain import Kind
from nearspan.errors import NoNetworks
from nearspan.schemas.galleries import Gallery

router = guarded_router("Galleries", "/v1/galleries")
GalleryName = Annotated[str, Field(pattern=GALLERY_NAME, description="1 to 64 of A-Z a-z 0-9 _ -")]
EXAMPLE = {
    "name": "staff",
    "kind": "face",
    "subjects": 38,
    "samples": 263,
    "model": 2,
    "erasure_pending": False,
    "retraining_suspended": False,
    "revision": 412,
    "keep_sightings_days": 30,
    "keep_unknown_faces": False,
    "false_match_rate": 0.01,
}
ONE = {200: json_answer(Gallery, EXAMPLE)}


class NewGallery(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"name": "staff", "kind": "face"}]})

    name: GalleryName
    kind: Kind


class GalleryChanges(BaseModel):
    """A field that is left out stays as it is."""

    model_config = ConfigDict(
        extra="forbid", strict=True, json_schema_extra={"examples": [{"keep_sightings_days": 30}]}
    )

    keep_sightings_days: float | None = Field(None, ge=0, le=36_500, description="Null or 0 keeps none.")
    keep_unknown_faces: bool = Field(False, description="Keep unknown faces for as long, grouped as visitors.")


def _shown(row: GalleryRow) -> Gallery:
    days = row.keep_sightings_days
    return Gallery(
        name=row.name or "",
        kind=row.kind,
        subjects=row.subjects + row.unenrolled,
        samples=row.samples,
        model=row.model,
        erasure_pending=bool(row.erasure_pending),
        retraining_suspended=bool(row.pinned),
        revision=row.revision,
        keep_sightings_days=int(days) if days and days.is_integer() else days,
        keep_unknown_faces=bool(row.keep_unknown_faces),
        false_match_rate=row.choices.false_match_rate,
    )


@router.post(
    "",
    **operation("admin", "Make a gallery", {201: json_answer(Gallery, EXAMPLE)}, [GalleryExists, NoNetworks, *WRITING]),
)
def create_gallery(call: Admitted, body: NewGallery) -> Response:
    """`kind` says what callers upload.

    - `face`: ordinary photos. The service finds and aligns the face.
    - `face_crop`: faces that are already cut out and framed alike, sketches included.
    - `hand`: ordinary photos of the back of a hand. The service finds its knuckles, with the hand networks.
    - `knuckle`: a knuckle region, about twice as wide as high.
    - `image`: any other aligned pictures.
    - `vector`: your own features or embeddings, all of one length.
    """
    call.services.modalities[body.kind].check_usable()
    gallery = call.services.catalogue.create(call.key, body.name, body.kind)
    return answer(_shown(gallery), 201, {"Location": f"/v1/galleries/{body.name}"})


@router.get("", **operation("enroll", "List galleries", page_answer(Gallery, EXAMPLE)))
def list_galleries(call: Admitted, paging: Paged) -> Page[Gallery]:
    """The galleries that the key reaches, by name."""
    found = call.services.catalogue.galleries(call.key, paging.after, paging.fetch)
    return paging.answer([_shown(row) for row in found], lambda gallery: gallery.name)


@router.get("/{gallery}", **operation("enroll", "Read a gallery", ONE, [GalleryNotFound]))
async def read_gallery(call: InGallery) -> Gallery:
    """`model` is the active version. `erasure_pending` is true until all that was deleted has left the storage.

    `retraining_suspended` is true while an older model is served by choice. `revision` rises whenever a subject, a
    sample or the active model changes.
    """
    return _shown(call.gallery)


@router.patch(
    "/{gallery}", **operation("admin", "Turn sightings on or off", ONE, [GalleryNotFound, NoNetworks, *WRITING])
)
def update_gallery(call: InGallery, body: GalleryChanges) -> Gallery:
    """Once they are on, a `classify` or `verify` with `?source=` is recorded.

    Keeping less erases the rest at once. Unknown faces need a `face` gallery, and the networks.
    """
    return _shown(call.services.retention.configure(call.key, call.gallery, **body.model_dump(exclude_unset=True)))


@router.delete("/{gallery}", **operation("admin", "Erase a gallery", ERASING, [GalleryNotFound, *WRITING]))
def delete_gallery(call: InGallery) -> Response:
    """It is gone at once, and its jobs are cancelled. An `erase` job then removes its files."""
    return erasing(call.services.erasure.delete_gallery(call.key, call.gallery))


ZIP = {200: file_answer("application/zip", "Regions or vectors, and `manifest.json`")}


@router.get("/{gallery}/export", **operation("admin", "Export a gallery", ZIP, [GalleryNotFound, *WRITING]))
def export_gallery(call: InGallery) -> Response:
    """`import` turns the zip into an equal gallery, without finding the faces again.

    Sightings, attendance, visitors and models are not in it. The recipe and the false match rate are, and
    go to a gallery that is new.
    """
    headers = {"Content-Disposition": f'attachment; filename="{call.gallery.name}.zip"'}
    return StreamingResponse(call.services.exporting.export(call.key, call.gallery), 200, headers, "application/zip")
