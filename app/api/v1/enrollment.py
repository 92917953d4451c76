"""The route that enrols one subject."""

import re

from app.api.dependencies import InGallery, guarded_router
from app.api.operations import PICTURE_ERRORS, WRITING, json_answer, operation
from app.api.v1 import probes
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound
from nearspan.core.domain import Box
from nearspan.errors import InvalidRequest, NoFaceFound, NoHandFound, SeveralFaces
from nearspan.schemas.galleries import Enrolled

router = guarded_router("Enrolling", "/v1/galleries/{gallery}")
BOX = re.compile(r"\s*\[?" + ",".join([r"\s*(-?[0-9]{1,9})\s*"] * 4) + r"\]?\s*")
SAMPLE = {"id": SAMPLE_ID, "filename": "a.jpg", "status": "enrolled", "warnings": [], "warning_codes": [], "boxes": []}
ENROLLED = {"subject": "Zoë", "samples": [SAMPLE]}
BOX_FIELD = {"type": "string", "description": "`x,y,width,height`: the part of the picture to use.", "example": ""}


def parse_box(text: str | None) -> Box | None:
    if text is None:
        return None
    if not (found := BOX.fullmatch(text)):
        raise InvalidRequest("box: Give x,y,width,height as four whole numbers, such as 40,25,120,120.")
    return Box(*map(int, found.groups()))


@router.post(
    "/enroll",
    **operation(
        "enroll",
        "Enrol a subject's pictures or vectors",
        {201: json_answer(Enrolled, ENROLLED)},
        [GalleryNotFound, *PICTURE_ERRORS, NoFaceFound, NoHandFound, SeveralFaces, *WRITING],
        probes.described_body(vectors=True, subject=probes.SUBJECT, box=BOX_FIELD),
    ),
)
async def enroll(call: InGallery, subject: probes.InQuery = None, box: probes.InQuery = None) -> Enrolled:
    """Send multipart `files`, JSON `images` or `vectors`, or one picture's raw bytes with `?subject=` and `?box=`.

    All or nothing, and safe to repeat: the same subject, file and box again is a `duplicate`, with the first id. The
    samples count in the very next `classify`, with no training.

    Of several faces in a photo, the one that matches the subject's other samples is enrolled, or else the one that is
    clearly the most prominent. A warning then says so, and `boxes` has them all, the enrolled one first.
    """
    service = call.services.enrollment
    async with probes.read(call, "subject", "box") as sent:
        whose, part = (call.key, call.gallery, sent.subject(subject)), parse_box(sent.text("box", box))
        if sent.uploads:
            return await call.compute(service.pictures, *whose, sent.uploads, part, writes=True)
        if part:
            raise InvalidRequest("box: It is a part of a picture, and these are vectors. Leave it out.")
        return await call.compute(service.vectors, *whose, sent.vectors, writes=True)
