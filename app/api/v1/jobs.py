"""Routes for jobs, and the answer of every route that starts one."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import Path, Query, Response

from app.api import problems
from app.api.dependencies import Admitted, guarded_router
from app.api.guard import Call
from app.api.operations import WRITING, answer, json_answer, operation
from app.api.v1.pages import Page, Paged, page_answer
from app.domain import GALLERY_NAME
from app.errors import (
    Cancelled,
    GalleryNotFound,
    JobInterrupted,
    JobNotFound,
    NotCancellable,
    OutOfMemory,
    StorageFull,
    problem_of,
)
from app.storage.records import UNFINISHED, Job
from nearspan.schemas.jobs import JobReport

router = guarded_router("Jobs", "/v1/jobs")
# A short job is looked at often, and a long one less so.
SHORTEST_POLL, LONGEST_POLL, POLL_SHARE = 0.005, 0.25, 0.02
JOB_ID = "0660f2a31c9e405be0a3d7f1"
JOB_ERRORS = (GalleryNotFound, Cancelled, JobInterrupted, OutOfMemory, *WRITING)

JobId = Annotated[str, Path(description="The job's id.", examples=[JOB_ID])]
Wait = Annotated[
    bool, Query(description="Answer when the job has ended: 200 with the job, or its failure as a problem.")
]


def _example(job_type: str, result: dict[str, Any] | None = None) -> dict[str, Any]:
    state = {"status": "succeeded", "progress": 1.0} if result else {"status": "queued", "progress": 0.0}
    times = {"created": 1798894800.0, "finished": 1798894801.2 if result else None}
    shared = {"id": JOB_ID, "type": job_type, "gallery": "staff", "automatic": False, "request": {}, "error": None}
    return {**shared, **state, "result": result, **times}


def job_answers(job_type: str, result: dict[str, Any]) -> dict[int, dict[str, Any]]:
    return {
        202: json_answer(JobReport, _example(job_type), "The job. `Location` is where to follow it."),
        200: json_answer(JobReport, _example(job_type, result), "With `wait`: the job, which has succeeded."),
    }


async def answer_job(call: Call, job: Job, wait: bool) -> Response:
    headers = {"Location": f"/v1/jobs/{job.id}"}
    waited = wait and await _wait_for(call, job)
    if waited:
        await call.confirm()
    report = await call.blocking(call.services.jobs.report, None, job.id)
    if waited and report.status == "cancelled":
        return problems.respond(problem_of(Cancelled("The job was cancelled before it ended.")), headers)
    if waited and report.error:
        return problems.respond(report.error, headers)
    return answer(report, 200 if waited else 202, headers)


async def _wait_for(call: Call, job: Job) -> bool:
    """Whether the job has ended. It goes on if the caller hangs up."""
    started = time.monotonic()
    with call.idle():  # The queue of jobs bounds how many wait.
        while await call.services.jobs.status(job.id) in UNFINISHED:
            if await call.request.is_disconnected():
                return False
            await asyncio.sleep(min(SHORTEST_POLL + POLL_SHARE * (time.monotonic() - started), LONGEST_POLL))
    return True


ONE = {200: json_answer(JobReport, _example("train"))}


@router.get("", **operation("enroll", "List jobs", page_answer(JobReport, _example("train")), [GalleryNotFound]))
def list_jobs(
    call: Admitted,
    paging: Paged,
    gallery: Annotated[str | None, Query(pattern=GALLERY_NAME, description="Only this gallery's.")] = None,
    brief: Annotated[bool, Query(description="Leave the lists and objects out of each `result`.")] = False,
) -> Page[JobReport]:
    """Newest first. `automatic` marks the retraining and the erasures that the service started by itself."""
    gallery_id = call.services.catalogue.gallery(call.key, gallery).id if gallery else None
    found = call.services.jobs.page(call.key, gallery_id, paging.after, paging.fetch, brief)
    return paging.answer(found, lambda job: job.id)


@router.get("/{job_id}", **operation("enroll", "Read a job", ONE, [JobNotFound]))
def read_job(call: Admitted, job_id: JobId) -> JobReport:
    """`request` is what it was asked for: an import's files and options, or the recipes.

    An erasure takes what a job holds of the erased. An import's report loses its entries about them. Where the whole
    job has to go, `request` is null, and `result` keeps only its counts and has `"erased": true`.
    """
    return call.services.jobs.report(call.key, job_id)


@router.post(
    "/{job_id}/cancel",
    **operation("enroll", "Cancel a job", ONE, [JobNotFound, NotCancellable, StorageFull]),
)
def cancel_job(call: Admitted, job_id: JobId) -> JobReport:
    """An import keeps what it has enrolled. A job that has ended stays as it is. An erasure cannot be cancelled."""
    return call.services.jobs.cancel(call.key, job_id)
