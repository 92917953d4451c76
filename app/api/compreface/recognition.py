"""CompreFace's routes that recognise, detect and verify."""

import math
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Query

from app.api.compreface import pictures, scales
from app.api.compreface.detection import FaceOptions, PictureFaces, Prediction, look
from app.api.compreface.dialect import WrongPredictionCount, compreface_router
from app.api.dependencies import Admitted, needs
from app.api.guard import Call
from app.api.v1.recognition import MOST_TOP_K, classify_probes, verify_probes
from app.api.v1.sightings import SourceQuery
from app.errors import NotFound
from app.services.galleries.uploads import Upload
from app.services.recognition.questions import KIOSK_CANDIDATES, Question
from nearspan.comparison.pairwise import Comparator
from nearspan.errors import NotTrained
from nearspan.recognizer import UNJUDGEABLE
from nearspan.schemas.recognition import Result

router = compreface_router()
EVERY_SUBJECT = -1
# For a face that is too small or too poor to judge. CompreFace has no such faces, so its callers read `subjects[0]`.
NOBODY = Prediction(subject="unknown", similarity=0.0)


class RecognizeOptions(FaceOptions):
    prediction_count: int = 1


@router.post("/recognition/recognize", dependencies=[needs("recognize")])
async def recognize(call: Admitted, query: Annotated[RecognizeOptions, Query()]) -> dict[str, Any]:
    async with pictures.read(call, query, "file") as ([upload], options):
        # A key with a source claims that somebody is there, as `?source=` does. `check` lets tight crops pass.
        occasion = SourceQuery.model_construct(source=call.key.source).occasion()
        question = Question(top_k=_top_k(call, options.prediction_count), liveness="check" if occasion else "off")
        seen = await call.compute(look, call, upload, options, True, question.liveness)
    for face in seen.faces:
        face["subjects"] = []
    with suppress(NotTrained):  # The gallery is empty.
        classified = await classify_probes(call, seen.regions, question, occasion)
        for face, result in zip(seen.faces, classified.results, strict=True):
            face["subjects"] = _predictions(result, classified.threshold) or [NOBODY]
    return {"result": seen.faces, **_versions(call, options)}


def _top_k(call: Call, prediction_count: int) -> int:
    """The count is the most that the caller wants, so a key that may have fewer gets fewer."""
    if prediction_count < 1 and prediction_count != EVERY_SUBJECT:
        raise WrongPredictionCount("prediction_count: Give 1 or more, or -1 for every subject.")
    most = MOST_TOP_K if call.key.holds("enroll") else KIOSK_CANDIDATES
    return most if prediction_count == EVERY_SUBJECT else min(prediction_count, most)


def _predictions(result: Result, threshold: float) -> list[Prediction]:
    """A face that we would not name stays under the threshold, whatever its score."""
    most = math.inf if result.subject else math.nextafter(0, -1)
    return [
        Prediction(subject=candidate.subject, similarity=scales.similarity(min(candidate.score - threshold, most)))
        for candidate in result.candidates
    ]


@router.post("/recognition/faces/{image_id}/verify", dependencies=[needs("recognize")])
async def verify_example(call: Admitted, image_id: str, query: Annotated[FaceOptions, Query()]) -> dict[str, Any]:
    """Each face is checked against the example's subject, with all of their samples.

    A key that may not list the examples is told the subject only for a face that is theirs.
    """
    async with pictures.read(call, query, "file") as ([upload], options):
        number = scales.sample_number(call.gallery, image_id)
        example = await call.blocking(call.services.flat_lists.sample, call.gallery, number)
        seen = await _look(call, upload, options, to_match=True)
    for face, region in zip(seen.faces, seen.regions, strict=True):
        face.update({"subject": example.subject if call.key.holds("enroll") else NOBODY["subject"], "similarity": 0.0})
        with suppress(*UNJUDGEABLE):
            verified = await verify_probes(call, [region], Question(), example.subject)
            face["similarity"] = scales.similarity(verified.score - verified.threshold)
            if verified.match:
                face["subject"] = example.subject
    return {"result": seen.faces, **_versions(call, options)}


@router.post("/detection/detect", dependencies=[needs("recognize")])
async def detect(call: Admitted, query: Annotated[FaceOptions, Query()]) -> dict[str, Any]:
    async with pictures.read(call, query, "file") as ([upload], options):
        seen = await _look(call, upload, options, to_match=False)
    return {"result": seen.faces, **_versions(call, options)}


@router.post("/verification/verify", dependencies=[needs("recognize")])
async def verify_pictures(call: Admitted, query: Annotated[FaceOptions, Query()]) -> dict[str, Any]:
    """The source's one face against each of the target's."""
    async with pictures.read(call, query, "source_image", "target_image") as ([source, target], options):
        return {"result": [await call.compute(_compare, call, source, target, options)]}


def _compare(call: Call, source: Upload, target: Upload, options: FaceOptions) -> dict[str, Any]:
    reference = look(call, source, options, to_match=True, alone=True)
    reference.regions[0].check_judgeable(())
    seen, comparator = look(call, target, options, to_match=True), Comparator(call.services.modalities["face"])
    for face, region in zip(seen.faces, seen.regions, strict=True):
        face["similarity"] = 0.0
        with suppress(*UNJUDGEABLE):
            decision = comparator.compare(reference.regions[0], region)
            face["similarity"] = scales.similarity(decision.score - decision.threshold)
    return {"source_image_face": reference.faces[0], "face_matches": seen.faces, **_versions(call, options)}


@router.post("/{service}/embeddings/{rest:path}", dependencies=[needs("recognize")])
async def by_embeddings(call: Admitted) -> None:
    raise NotFound("CompreFace's own embeddings cannot be matched here. Send the picture.")


async def _look(call: Call, upload: Upload, options: FaceOptions, to_match: bool) -> PictureFaces:
    return await call.compute(look, call, upload, options, to_match)


def _versions(call: Call, options: FaceOptions) -> dict[str, Any]:
    versions = dict.fromkeys(("detector", "calculator"), f"nearspan.{call.services.finder.name}")
    return {"plugins_versions": versions} if options.status else {}
