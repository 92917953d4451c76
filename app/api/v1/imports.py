"""Routes that import archives and rosters."""

import tempfile
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from app.api.bodies import UTF8_MARK, read_all
from app.api.dependencies import Admitted, InGallery, guarded_router
from app.api.forms import Form, FormShape, read_form
from app.api.guard import Call
from app.api.operations import answer, json_answer, operation
from app.api.problems import validating
from app.api.v1 import probes
from app.api.v1.enrollment import parse_box
from app.api.v1.jobs import JOB_ERRORS, Wait, answer_job, job_answers
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound
from app.services.transfer.import_job import ImportOrder
from app.services.transfer.report import Report
from app.storage.folder import disk_errors
from nearspan.core.domain import MIB, SubjectFrom, subject_name
from nearspan.errors import AmbiguousLayout, InvalidRequest, NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.rosters import RosterOptions
from nearspan.files.sheets import LARGEST_SHEET_FILE

router = guarded_router("Enrolling", "/v1")
LARGEST_PREVIEW, MOST_PREVIEWED = 8 * MIB, 100_000
NO_NAMES = "-"
NAME_COLUMN = f"The roster's column of display names. Repeat it to join several, or give `{NO_NAMES}` for none."
SAME_AS = TypeAdapter(dict[str, str])
OPTIONS = TypeAdapter(ImportOrder)
FAILURE = {"path": "ann/3.jpg", "subject": "ann", "code": "unreadable_image", "detail": "The picture is truncated."}
WARNING = {
    "path": "bob/1.jpg",
    "subject": "bob",
    "code": "unlike_subject",
    "detail": "It is unlike the subject's other samples. Check that it is theirs.",
    "sample_id": SAMPLE_ID,
}
ANN = {"name": "ann", "sample_count": 6}
IMPORTED = Report(
    enrolled=6, subjects=1, failed=[FAILURE], failed_count=1, warnings=[WARNING], warning_count=1, by_subject=[ANN]
).as_json()
PREVIEWED = Report(
    enrolled=6, subjects=1, by_subject=[{**ANN, "files": ["ann/1.jpg"], "exists": False, "similar": ["Ann"]}]
).as_json()
# The options are described as query parameters only: in a form, the /docs page would fill them in unasked.
FILES = {
    "archive": {**probes.FILE, "description": "A zip, tar or tar.gz, or a .mat or .npz set."},
    "roster": {**probes.FILE, "description": "A CSV or xlsx file with a row for each subject."},
    "same_as": {**probes.FILE, "description": "A JSON object: for names in the archive, the subjects who are meant."},
}


class Preview(BaseModel):
    model_config = ConfigDict(extra="forbid")

    paths: Annotated[list[str], Field(max_length=MOST_PREVIEWED, fail_fast=True)] = []
    roster: Base64Bytes | None = None
    subject_from: SubjectFrom | None = None
    subject_column: str | None = None
    file_column: str | None = None
    roster_encoding: str | None = None
    name_column: list[str] | None = None
    expires_column: str | None = None
    readmit: bool = False
    ask_similar: bool = False
    same_as: dict[str, str] = {}


PREVIEW_BODY = {
    "application/json": {"schema": Preview.model_json_schema(), "example": {"paths": ["ann/1.jpg", "bob/1.jpg"]}}
}


def _options(given: dict[str, Any], has_roster: bool) -> ImportOrder:
    given = given | {
        "box": parse_box(given.get("box") or None),
        "name_column": [*filter(None, given["name_column"] or ())],
        "same_as": {subject_name(name): subject_name(meant) for name, meant in given["same_as"].items()},
    }
    with validating():
        options = OPTIONS.validate_python({name: value for name, value in given.items() if value})
    if options.name_column:
        options = replace(options, name_column=[name for name in options.name_column if name != NO_NAMES])
    if not has_roster and any(getattr(options, name) is not None for name in RosterOptions._fields):
        raise InvalidRequest("roster: Its options are given, and it is not. Send it too, or leave them out.")
    return options


@router.post(
    "/galleries/{gallery}/import",
    **operation(
        "enroll",
        "Import an archive or a roster",
        job_answers("import", IMPORTED),
        [*JOB_ERRORS, UnsupportedFormat, AmbiguousLayout],
        probes.multipart_body(FILES, []),
    ),
)
async def import_archive(
    call: InGallery,
    wait: Wait = False,
    subject_from: Annotated[SubjectFrom | None, Query(description="Which part of a path names the subject.")] = None,
    subject_column: Annotated[str | None, Query(description="The roster's column of subjects.")] = None,
    file_column: Annotated[str | None, Query(description="The roster's column of pictures, if it has one.")] = None,
    roster_encoding: Annotated[str | None, Query(description="A CSV roster's encoding, if not UTF-8.")] = None,
    name_column: Annotated[list[str] | None, Query(description=NAME_COLUMN)] = None,
    expires_column: Annotated[str | None, Query(description="The roster's column of last days. For admins.")] = None,
    readmit: Annotated[bool, Query(description="Enrol even those who have been erased or retired.")] = False,
    ask_similar: Annotated[bool, Query(description="Refuse a new name that is nearly another's.")] = False,
    dry_run: Annotated[bool, Query(description="Report what would happen, and change nothing.")] = False,
    box: Annotated[str | None, Query(description="`x,y,width,height`: the part of each picture to use.")] = None,
) -> Response:
    """The archive has one folder per subject (with `.npy` files, for a `vector` gallery), or is an export.
    It may also be a `.mat` or `.npz` set, with the samples in `fea` and their subjects in `gnd`. Any other layout
    needs `subject_from`, or a roster.

    A roster may come with an archive or alone. A picture belongs to the subject whose `file_column` names it, or else
    whom its name or folder spells. The other columns become metadata. Nobody is deleted: `roster.left` lists the
    leavers. With no `name_column`, display names come from the columns chosen last time, or else by the headings.

    Whoever has been erased or retired is left out, with a warning.

    A new name that is nearly another subject's makes a new subject, with a warning. With `ask_similar` the import
    fails first, and its `similar` lists such names. Answer in `same_as`, where a name that means itself stays apart.

    The options may be in the query or in the form. One bad file does not stop the rest. Each list in the result holds
    its first thousand entries, and has a count of them all.
    """
    columns = {"subject_column": subject_column, "file_column": file_column, "roster_encoding": roster_encoding}
    people = {
        "name_column": name_column,
        "expires_column": expires_column,
        "readmit": readmit,
        "ask_similar": ask_similar,
    }
    in_query = {"subject_from": subject_from, **columns, **people, "dry_run": dry_run, "box": box}
    largest, folder = call.services.settings.limits.archive_bytes, call.services.store.folder
    shape = FormShape(tuple(FILES), tuple(in_query), 1, largest, largest + LARGEST_SHEET_FILE + MIB, ("name_column",))
    with disk_errors(), tempfile.TemporaryFile(dir=folder.scratch if folder else None) as spool:
        form = await read_form(call, shape, spool)
        roster = form.files["roster"][0] if "roster" in form.files else None
        archive = form.required("archive")[0] if "archive" in form.files or not roster else None
        if roster and roster.size > LARGEST_SHEET_FILE:
            raise TooLarge(f"roster: It is over the limit of {LARGEST_SHEET_FILE // MIB} MiB. Split it.")
        given = {**in_query, **form.texts, **form.lists, "same_as": await call.blocking(_same_as, form)}
        # A dry run that is asked for in either place is one.
        options = _options(given | ({"dry_run": True} if dry_run else {}), roster is not None)
        job = await call.blocking(call.services.importing.submit, call.key, call.gallery, archive, roster, options)
    return await answer_job(call, job, wait)


def _same_as(form: Form) -> dict[str, str]:
    if "same_as" not in form.files:
        return {}
    if (upload := form.files["same_as"][0]).size > MIB:
        raise TooLarge("same_as: It is over the limit of 1 MiB. Import some of the folders at a time.")
    try:
        return SAME_AS.validate_json(upload.read().removeprefix(UTF8_MARK))
    except ValidationError:
        raise InvalidRequest('same_as: Give a JSON object of names, such as {"ann lee": "Ann Lee"}.') from None


def _a_preview(summary: str, *raised: type[NearspanError]) -> dict[str, Any]:
    errors = [*raised, TooLarge, UnsupportedFormat, AmbiguousLayout]
    return operation("enroll", summary, {200: json_answer(Report, PREVIEWED)}, errors, PREVIEW_BODY)


@router.post("/galleries/{gallery}/import/preview", **_a_preview("See who would get which files", GalleryNotFound))
async def preview_import(call: InGallery) -> Response:
    """What `import` would make of files with these `paths` and of a `roster` in base64. No picture is sent.

    Each of `by_subject` says whether it `exists`, and which names are `similar`. This goes by names alone: the import
    may still find bad files, or ask about a layout that the faces contradict.
    """
    return await _preview(call)


@router.post("/import/preview", **_a_preview("See who would get which files in a new gallery"))
async def preview_first_import(call: Admitted) -> Response:
    """The same as a gallery's `import/preview`, before the gallery has been made."""
    return await _preview(call)


async def _preview(call: Call) -> Response:
    body, call.large = await read_all(call, LARGEST_PREVIEW), True

    def preview() -> Response:
        with validating():
            asked = Preview.model_validate_json(body.removeprefix(UTF8_MARK))
        options = _options(asked.model_dump(exclude={"paths", "roster"}), asked.roster is not None)
        return answer(call.services.importing.preview(call.addressed, asked.paths, asked.roster, options))

    return await call.compute(preview, writes=True)
