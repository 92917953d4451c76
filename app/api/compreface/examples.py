"""CompreFace's routes for examples, which are our samples."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Query, Response

from app.api.compreface import pictures, scales
from app.api.compreface.detection import require_one_face
from app.api.compreface.dialect import MissingParameter, compreface_router
from app.api.dependencies import Admitted, needs
from app.api.guard import Call
from app.errors import SampleNotFound
from app.services.galleries.uploads import Upload
from nearspan.core.domain import subject_name
from nearspan.errors import SubjectNotFound

router = compreface_router()
LONGEST_PAGE = 2000
MOST_IDS = 10_000


class ExampleOptions(pictures.DetectorOptions):
    subject: str | None = None


@dataclass(frozen=True)
class Example:
    image_id: str
    subject: str


@router.post("/recognition/faces", status_code=201, dependencies=[needs("enroll")])
async def add_example(call: Admitted, query: Annotated[ExampleOptions, Query()]) -> Example:
    async with pictures.read(call, query, "file") as ([upload], options):
        if options.subject is None:
            raise MissingParameter("subject: The parameter is missing. Give the subject's name.")
        return await call.compute(_enroll, call, subject_name(options.subject), upload, options, writes=True)


def _enroll(call: Call, name: str, upload: Upload, options: ExampleOptions) -> Example:
    _, held = call.services.flat_lists.samples(call.gallery, name, 0, 0)
    require_one_face(call, upload, options, subject_is_known=held > 0)
    enrolled = call.services.enrollment.pictures(call.key, call.gallery, name, [upload], None)
    return Example(scales.image_id(enrolled.samples[0].id), enrolled.subject)


@router.get("/recognition/faces", dependencies=[needs("enroll")])
def list_examples(
    call: Admitted,
    page: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    size: Annotated[int, Query(ge=1)] = 20,
    subject: str = "",
) -> dict[str, Any]:
    size, name = min(size, LONGEST_PAGE), subject_name(subject) if subject else None
    found, total = call.services.flat_lists.samples(call.gallery, name, page * size, size)
    faces = [Example(scales.image_id(sample.id), sample.subject) for sample in found]
    pages = -(-total // size)
    return {"faces": faces, "page_number": page, "page_size": size, "total_pages": pages, "total_elements": total}


@router.get("/recognition/faces/{image_id}/img", dependencies=[needs("enroll")])
@router.get("/static/{key}/images/{image_id}", dependencies=[needs("enroll")])
def download_example(call: Admitted, image_id: str) -> Response:
    """The region that was kept. Where there is no such example, CompreFace answers with no bytes."""
    try:
        sample_id = call.gallery.sample_id(scales.sample_number(call.gallery, image_id))
        return Response(call.services.catalogue.image(call.gallery, sample_id), media_type="image/png")
    except SampleNotFound:
        return Response(media_type="application/octet-stream")


@router.delete("/recognition/faces/{image_id}", dependencies=[needs("admin")])
def delete_example(call: Admitted, image_id: str) -> Example:
    """As in CompreFace, a subject stays when their last example goes."""
    sample = call.services.flat_lists.sample(call.gallery, scales.sample_number(call.gallery, image_id))
    call.services.erasure.delete_sample(call.key, call.gallery, sample.id, keep_subject=True)
    return Example(scales.image_id(sample.id), sample.subject)


@router.post("/recognition/faces/delete", dependencies=[needs("admin")])
def delete_examples(call: Admitted, image_ids: Annotated[list[str], Body(max_length=MOST_IDS)]) -> list[Example]:
    """Those that do not exist are passed over."""
    deleted = []
    for image_id in image_ids:
        with suppress(SampleNotFound):
            deleted.append(delete_example(call, image_id))
    return deleted


@router.delete("/recognition/faces", dependencies=[needs("admin")])
def delete_subjects_examples(call: Admitted, subject: str | None = None) -> dict[str, int]:
    """One subject's examples or, with no `subject`, everybody's."""
    deleted = 0
    for name in call.services.flat_lists.names(call.gallery) if subject is None else [subject_name(subject)]:
        with suppress(SubjectNotFound):
            deleted += call.services.erasure.delete_samples_of(call.key, call.gallery, name)
    return {"deleted": deleted}
