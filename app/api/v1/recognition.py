"""Routes that recognise."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import TypeVar

from fastapi import Response
from pydantic import Field

from app.api.dependencies import InGallery, guarded_router, read_query
from app.api.guard import Call
from app.api.operations import PICTURE_ERRORS, answer, json_answer, operation
from app.api.v1 import probes
from app.api.v1.sightings import SourceQuery
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound
from app.services.passages import is_fresh
from app.services.recognition.probes import Sources
from app.services.recognition.questions import LIVENESS_MODES, Question
from app.services.recognition.recognition import Inquiry
from app.services.sightings.recorder import Occasion
from nearspan.core.domain import Liveness
from nearspan.errors import FaceTooSmall, NoFaceFound, NoHandFound, NoNetworks, NotTrained, SubjectNotFound
from nearspan.schemas.recognition import Classified, Verified

T = TypeVar("T")
router = guarded_router("Recognising", "/v1/galleries/{gallery}")
MOST_TOP_K = 1000
QUESTION_FIELDS = {field.name for field in fields(Question)}
ERRORS = [GalleryNotFound, NotTrained, NoNetworks, *PICTURE_ERRORS]
CANDIDATE = {"subject": "Zoë", "score": 9.3, "distance": 0.21, "sample_id": SAMPLE_ID}
RESULT = {"index": 0, "filename": "door.jpg", "box": None, "subject": "Zoë", "candidates": [CANDIDATE], "error": None}
CLASSIFIED = {"model": 3, "threshold": 4.1, "results": [RESULT]}
VERIFIED = {"match": True, "score": 9.3, "threshold": 3.2, "model": 3, "box": None}


class MatchQuery(SourceQuery):
    false_match_rate: float | None = Field(
        None, gt=0, le=1, description="The share of strangers who may pass, for this request. At 1, everybody does."
    )
    combine: bool = Field(False, description="Take the uploads as frames of one subject, and give one answer.")
    liveness: Liveness | None = Field(
        None, description=f"{LIVENESS_MODES} By default `check` with a `source`, and otherwise `off`."
    )

    def question(self) -> Question:
        """A source claims that somebody was there. An upload with none claims nothing."""
        asked = {name: value for name, value in vars(self).items() if name in QUESTION_FIELDS}
        asked["liveness"] = self.liveness or ("off" if self.source is None else "check")
        return Question(**asked)


class ClassifyQuery(MatchQuery):
    top_k: int = Field(5, ge=1, le=MOST_TOP_K, description="Candidates for each result.")
    explain: bool = Field(False, description="Add what the service saw, and the error for each subject.")
    min_face: int | None = Field(None, ge=1, le=100_000, description="The smallest face, in pixels.")
    max_faces: int | None = Field(None, ge=1, le=1000, description="The most faces in a photo.")


@router.post(
    "/classify",
    **operation(
        "recognize",
        "Name the subject of each probe",
        {200: json_answer(Classified, CLASSIFIED)},
        ERRORS,
        probes.described_body(vectors=True),
        ClassifyQuery,
    ),
)
async def classify(call: InGallery) -> Response:
    """Send multipart `files`, one picture's raw bytes, or JSON `images` or `vectors`.

    `subject` is the first candidate where its `score` reaches `threshold`, else null: unknown. Each upload has one
    result, or in a `face` gallery one per face. With one upload, a bad file is an error response; with several, it is
    that result's `error`. A photo with no face, or a crop of quite another shape than the gallery's, is no bad file: it
    is unknown, with the reason in `error`. A `recognize` key gets at most five candidates, no explanation, and no
    looser rate.

    With `source`, a gallery that keeps sightings records each result that has candidates. A face that `liveness`
    refuses has none, and its `error` is `not_live`.
    """
    options = read_query(call, ClassifyQuery)
    question, occasion = options.question(), options.occasion()
    async with probes.read(call) as sent:
        return answer(await classify_probes(call, sent.probes, question, occasion))


async def classify_probes(
    call: Call, sent: Sources, question: Question, occasion: Occasion | None = None
) -> Classified:
    classified, recorded = await _ask(call, call.services.recognition.classify, sent, question, occasion)
    if recorded:
        classified = replace(classified, results=[replace(r, recorded=bool(r.candidates)) for r in classified.results])
    call.context.metrics.count_probes(
        ["error" if r.error else "named" if r.subject else "unknown" for r in classified.results]
    )
    return classified


@router.post(
    "/verify",
    **operation(
        "recognize",
        "Check that a probe is the subject it claims to be",
        {200: json_answer(Verified, VERIFIED)},
        [*ERRORS, SubjectNotFound, NoFaceFound, FaceTooSmall, NoHandFound],
        probes.described_body(vectors=True, subject=probes.SUBJECT),
        MatchQuery,
    ),
)
async def verify(call: InGallery, subject: probes.InQuery = None) -> Verified:
    """Send `subject` with multipart `files` or JSON `images` or `vectors`, or a picture's raw bytes with `?subject=`.

    Its threshold is calibrated for one-to-one claims. In a photo it uses the most prominent face. One that
    `liveness` refuses does not match, and has the `error` `not_live`.
    """
    options = read_query(call, MatchQuery)
    question = options.question()
    occasion = options.occasion()
    async with probes.read(call, "subject") as sent:
        return await verify_probes(call, sent.probes, question, sent.subject(subject), occasion)


async def verify_probes(
    call: Call, sent: Sources, question: Question, subject: str, occasion: Occasion | None = None
) -> Verified:
    verify = partial(call.services.recognition.verify, name=subject)
    verified, recorded = await _ask(call, verify, sent, question, occasion)
    return replace(verified, recorded=True) if recorded else verified


async def _ask(
    call: Call, work: Callable[[Inquiry], T], sent: Sources, question: Question, occasion: Occasion | None
) -> tuple[T, bool]:
    """The answer, and whether it was recorded."""
    if occasion and is_fresh(occasion.last_seen):
        call.services.presence.note_question(call.gallery, occasion.source)
    gallery = await call.services.readiness.ready(call.gallery)
    inquiry = Inquiry(call.key, gallery, sent, question)
    result = await call.compute(work, inquiry)
    call.context.metrics.time_stages(inquiry.laps)
    for refusal in inquiry.refusals:
        call.context.metrics.refusals.labels(refusal.cause).inc()
    if occasion:
        call.services.passages.announce(gallery, occasion, inquiry.seen)
    if occasion and inquiry.refusals and gallery.keep_sightings_days:
        await call.blocking(call.services.attempts.record, gallery, occasion, inquiry.refusals)
    return result, occasion is not None and await call.services.recorder.record(gallery, occasion, inquiry.seen)
