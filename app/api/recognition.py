"""Routes that recognise."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Query, Response

from app import errors
from app.api import probes
from app.api.context import compute
from app.api.guard import GalleryCall, InGallery, guarded_router
from app.api.operations import PICTURE_ERRORS, answer, json_answer, operation
from app.api.subjects import SAMPLE_ID
from app.services.recognition import Classified, Question, Sent, Stopwatch, Verified

T = TypeVar("T")
router = guarded_router("Recognising", "/v1/galleries/{gallery}")
ERRORS = [errors.GalleryNotFound, errors.NotTrained, *PICTURE_ERRORS]
CANDIDATE = {"subject": "Zoë", "score": 9.3, "distance": 0.21, "sample_id": SAMPLE_ID}
RESULT = {"index": 0, "filename": "door.jpg", "box": None, "subject": "Zoë", "candidates": [CANDIDATE], "error": None}
CLASSIFIED = {"model": 3, "threshold": 4.1, "results": [RESULT]}
VERIFIED = {"match": True, "score": 9.3, "threshold": 3.2, "model": 3, "box": None}

Rate = Annotated[
    float | None,
    Query(gt=0, le=1, description="The share of strangers who may pass, for this request. At 1, everybody does."),
]
Combine = Annotated[bool, Query(description="Take the uploads as frames of one subject, and give one answer.")]


@router.post(
    "/classify",
    **operation(
        "recognize",
        "Name the subject of each probe",
        {200: json_answer(Classified, CLASSIFIED)},
        ERRORS,
        probes.described_body(probes.Vectors),
    ),
)
async def classify(
    call: InGallery,
    top_k: Annotated[int, Query(ge=1, le=1000, description="Candidates for each result.")] = 5,
    false_match_rate: Rate = None,
    combine: Combine = False,
    explain: Annotated[bool, Query(description="Add what the service saw, and the error for each subject.")] = False,
    min_face: Annotated[int | None, Query(ge=1, le=100_000, description="The smallest face, in pixels.")] = None,
    max_faces: Annotated[int | None, Query(ge=1, le=1000, description="The most faces in a photo.")] = None,
) -> Response:
    """Send multipart `files`, one picture's raw bytes, or JSON `vectors`.

    `subject` is the first candidate where its `score` reaches `threshold`, else null: unknown. Each upload has one
    result, or in a `face` gallery one per face. With one upload, a bad file is an error response; with several, it is
    that result's `error`. A photo with no face, or a crop of quite another shape than the gallery's, is no bad file: it
    is unknown, with the reason in `error`. A `recognize` key gets at most five candidates, no explanation, and no
    looser rate.
    """
    question = Question(top_k, false_match_rate, combine, explain, min_face, max_faces)
    work = partial(call.services.recognition.classify, call.key, call.gallery)
    if probes.sends_vectors(call):
        classified = await _ask(call, work, (await probes.read_vectors(call, probes.Vectors)).vectors, question)
    else:
        async with probes.read_pictures(call) as form:
            classified = await _ask(call, work, form.uploads, question)
    outcomes = Counter("error" if r.error else "named" if r.subject else "unknown" for r in classified.results)
    for outcome, count in outcomes.items():
        call.context.metrics.probes.labels(outcome).inc(count)
    return answer(classified)


@router.post(
    "/verify",
    **operation(
        "recognize",
        "Check that a probe is the subject it claims to be",
        {200: json_answer(Verified, VERIFIED)},
        [*ERRORS, errors.SubjectNotFound, errors.NoFaceFound, errors.FaceTooSmall],
        probes.described_body(probes.SubjectVectors),
    ),
)
async def verify(call: InGallery, false_match_rate: Rate = None, combine: Combine = False) -> Response:
    """Its threshold is calibrated for one-to-one claims. In a photo it uses the most prominent face."""
    question = Question(false_match_rate=false_match_rate, combine=combine)
    work = partial(call.services.recognition.verify, call.key, call.gallery)
    if probes.sends_vectors(call):
        body = await probes.read_vectors(call, probes.SubjectVectors)
        return answer(await _ask(call, partial(work, body.subject), body.vectors, question))
    async with probes.read_pictures(call, "subject") as form:
        return answer(await _ask(call, partial(work, probes.subject_of(form)), form.uploads, question))


async def _ask(call: GalleryCall, work: Callable[[Sent, Question, Stopwatch], T], sent: Sent, question: Question) -> T:
    watch = Stopwatch()
    if call.services.recognition.is_light(call.gallery, sent, question):
        result = work(sent, question, watch)
    else:
        result = await compute(call.context.recognising, work, sent, question, watch)
    for stage, seconds in watch.laps.items():
        call.context.metrics.stages.labels(stage).observe(seconds)
    return result
