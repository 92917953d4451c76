"""Routes that put samples into a gallery."""

import re
import tempfile
from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ValidationError

from app.api.forms import FormShape, read_form
from app.api.guard import InGallery, guarded_router
from app.api.operations import PICTURE_ERRORS, WRITING, json_answer, operation
from app.api.problems import invalid
from app.api.v1 import probes
from app.api.v1.jobs import JOB_ERRORS, Wait, answer_job, job_answers
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound
from app.services.galleries.enrolment import Enrolled
from app.storage.folder import disk_errors
from nearspan.domain import MIB, Box, SubjectFrom
from nearspan.errors import AmbiguousLayout, InvalidRequest, NoFaceFound, SeveralFaces, UnsupportedFormat

router = guarded_router("Enrolling", "/v1/galleries/{gallery}")
BOX = re.compile(r"\s*\[?" + ",".join([r"\s*(-?[0-9]{1,9})\s*"] * 4) + r"\]?\s*")
ENROLLED = {"subject": "Zoë", "samples": [{"id": SAMPLE_ID, "filename": "a.jpg", "status": "enrolled", "warnings": []}]}
FAILURE = {"path": "ann/3.jpg", "code": "unreadable_image", "detail": "The picture is truncated. Send all of it."}
IMPORTED = {"enrolled": 1978, "duplicates": 2, "skipped": 5, "failed": [FAILURE], "failed_count": 1}
BOX_FIELD = {"type": "string", "description": "`x,y,width,height`: the part of the picture to use.", "example": ""}
BoxInQuery = Annotated[str | None, Query(description="The same as the field `box`, beside a picture's raw bytes.")]
# The options are described as query parameters only: in a form, the /docs page would fill them in unasked.
IMPORT_FIELDS = {"archive": {**probes.FILE, "description": "A zip, tar or tar.gz."}}


class ImportOptions(BaseModel):
    subject_from: SubjectFrom | None
    dry_run: bool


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
        [GalleryNotFound, *PICTURE_ERRORS, NoFaceFound, SeveralFaces, *WRITING],
        probes.described_body(vectors=True, subject=probes.SUBJECT, box=BOX_FIELD),
    ),
)
async def enroll(call: InGallery, subject: probes.SubjectInQuery = None, box: BoxInQuery = None) -> Enrolled:
    """Send multipart `files`, JSON `images` or `vectors`, or one picture's raw bytes with `?subject=`.

    All or nothing, and safe to repeat: the same subject, file and box again is a `duplicate`, with the first id. The
    samples count in the very next `classify`, with no training.
    """
    service = call.services.enrolment
    async with probes.read(call, "subject", "box") as sent:
        whose, part = (call.key, call.gallery, sent.subject(subject)), parse_box(sent.text("box", box))
        if sent.uploads:
            return await call.compute(service.pictures, *whose, sent.uploads, part, writes=True)
        if part:
            raise InvalidRequest("box: It is a part of a picture, and these are vectors. Leave it out.")
        return await call.compute(service.vectors, *whose, sent.vectors, writes=True)


@router.post(
    "/import",
    **operation(
        "enroll",
        "Import an archive",
        job_answers("import", IMPORTED),
        [*JOB_ERRORS, UnsupportedFormat, AmbiguousLayout],
        probes.multipart_body(IMPORT_FIELDS, ["archive"]),
    ),
)
async def import_archive(
    call: InGallery,
    wait: Wait = False,
    subject_from: Annotated[SubjectFrom | None, Query(description="Which part of a path names the subject.")] = None,
    dry_run: Annotated[bool, Query(description="Report what would happen, and change nothing.")] = False,
) -> Response:
    """The archive has one folder per subject (with `.npy` files, for a `vector` gallery), or is an export.
    It may also be a `.mat` or `.npz` set, with the samples in `fea` and their subjects in `gnd`.

    Any other layout needs `subject_from`. It and `dry_run` may be in the query or in the form. One bad file does not
    stop the rest: `failed` lists the first thousand, and `failed_count` counts them all.
    """
    largest, folder = call.services.settings.limits.archive_bytes, call.services.store.folder
    shape = FormShape(("archive",), tuple(ImportOptions.model_fields), 1, largest, largest + MIB)
    with disk_errors(), tempfile.TemporaryFile(dir=folder.scratch if folder else None) as spool:
        form = await read_form(call, shape, spool)
        form.required("archive")
        try:
            options = ImportOptions.model_validate({"subject_from": subject_from, "dry_run": dry_run, **form.texts})
        except ValidationError as error:
            raise invalid(error.errors()) from None
        submit, rehearse = call.services.importing.submit, options.dry_run or dry_run
        job = await call.blocking(submit, call.key, call.gallery, spool, options.subject_from, rehearse)
    return await answer_job(call, job, wait)
