"""Routes that recognise."""

from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Query
from pydantic import Field

from app.api.guard import GalleryCall, InGallery, guarded_router
from app.api.operations import PICTURE_ERRORS, json_answer, operation
from app.api.pacing import is_small
from app.api.v1 import probes
from app.api.v1.sightings import SourceQuery
from app.api.v1.subjects import SAMPLE_ID
from app.errors import GalleryNotFound
from app.services.recognition.probes import Sent
from app.services.recognition.questions import Question, Seen
from app.services.recognition.recognition import Recognition
from app.services.recognition.stopwatch import Stopwatch
from app.services.sightings.recorder import Passage
from app.storage.records import Gallery
from nearspan.errors import FaceTooSmall, NoFaceFound, NotTrained, SubjectNotFound, TooLarge
from nearspan.schemas.recognition import Classified, Verified

T = TypeVar("T")
router = guarded_router("Recognising", "/v1/galleries/{gallery}")
MOST_TOP_K = 1000
MOST_CANDIDATES = 250_000  # In one answer. Each takes some 300 bytes while it is made.
QUESTION_FIELDS = [field.name for field in fields(Question)]
ERRORS = [GalleryNotFound, NotTrained, *PICTURE_ERRORS]
CANDIDATE = {"subject": "Zoë", "score": 9.3, "distance": 0.21, "sample_id": SAMPLE_ID}
RESULT = {"index": 0, "filename": "door.jpg", "box": None, "subject": "Zoë", "candidates": [CANDIDATE], "error": None}
CLASSIFIED = {"model": 3, "threshold": 4.1, "results": [RESULT]}
VERIFIED = {"match": True, "score": 9.3, "threshold": 3.2, "model": 3, "box": None}


class MatchQuery(SourceQuery):
    false_match_rate: float | None = Field(
        None, gt=0, le=1, description="The share of strangers who may pass, for this request. At 1, everybody does."
    )
    combine: bool = Field(False, description="Take the uploads as frames of one subject, and give one answer.")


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
    ),
)
async def classify(call: InGallery, options: Annotated[ClassifyQuery, Query()]) -> Classified:
    """Send multipart `files`, one picture's raw bytes, or JSON `images` or `vectors`.

    `subject` is the first candidate where its `score` reaches `threshold`, else null: unknown. Each upload has one
    result, or in a `face` gallery one per face. With one upload, a bad file is an error response; with several, it is
    that result's `error`. A photo with no face, or a crop of quite another shape than the gallery's, is no bad file: it
    is unknown, with the reason in `error`. A `recognize` key gets at most five candidates, no explanation, and no
    looser rate.

    With `source`, a gallery that keeps sightings records each result that has candidates.
    """
    question, passage = Question(**{name: getattr(options, name) for name in QUESTION_FIELDS}), options.passage()
    async with probes.read(call) as sent:
        return await classify_probes(call, sent.probes, question, passage)


async def classify_probes(
    call: GalleryCall, sent: Sent, question: Question, passage: Passage | None = None
) -> Classified:
    answers = 1 if question.combine else len(sent)
    if answers * min(question.top_k, call.gallery.subjects) > MOST_CANDIDATES:
        raise TooLarge(f"One answer holds at most {MOST_CANDIDATES:,} candidates. Lower top_k, or send fewer probes.")
    classified, recorded = await _ask(call, Recognition.classify, sent, question, passage)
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
        [*ERRORS, SubjectNotFound, NoFaceFound, FaceTooSmall],
        probes.described_body(vectors=True, subject=probes.SUBJECT),
    ),
)
async def verify(call: InGallery, options: Annotated[MatchQuery, Query()], subject: probes.InQuery = None) -> Verified:
    """Send `subject` with multipart `files` or JSON `images` or `vectors`, or a picture's raw bytes with `?subject=`.

    Its threshold is calibrated for one-to-one claims. In a photo it uses the most prominent face.
    """
    question = Question(false_match_rate=options.false_match_rate, combine=options.combine)
    passage = options.passage()
    async with probes.read(call, "subject") as sent:
        return await verify_probes(call, sent.probes, question, sent.subject(subject), passage)


async def verify_probes(
    call: GalleryCall, sent: Sent, question: Question, subject: str, passage: Passage | None = None
) -> Verified:
    verified, recorded = await _ask(call, partial(Recognition.verify, name=subject), sent, question, passage)
    return replace(verified, recorded=True) if recorded else verified


async def _ask(
    call: GalleryCall, work: Callable[..., T], sent: Sent, question: Question, passage: Passage | None
) -> tuple[T, bool]:
    """The answer, and whether it was recorded."""
    seen: list[Seen] = []
    gallery, watch = await call.services.readiness.ready(call.gallery), Stopwatch()
    asked = (call.key, gallery, sent, question, watch, seen)
    result = await call.compute(work, call.services.recognition, *asked, sort=_sort(call, gallery, sent, question))
    call.context.metrics.time_stages(watch.laps)
    return result, passage is not None and await call.services.recording.record(gallery, passage, seen)


def _sort(call: GalleryCall, gallery: Gallery, sent: Sent, question: Question) -> Hashable:
    """What decides how long an answer takes. None where it may wait for storage, or depends on what a picture shows."""
    if question.explain or call.services.modalities[gallery.kind].finds_faces or not is_small(sent):
        return None
    return (gallery.id, gallery.model, question.top_k) if call.services.indexes.current(gallery) else None
