"""Finding, encoding and comparing faces with no gallery. Nothing is stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from app.errors import status_of
from app.services.galleries.uploads import Upload, label
from app.services.recognition.knuckles import knuckles_of
from app.services.recognition.limits import MOST_DETECTED, check_faces, faces_wanted
from app.services.recognition.questions import DetectQuery, FaceQuery, result_error
from nearspan.comparison.pairwise import Comparator
from nearspan.core.domain import Box, Limits
from nearspan.errors import InvalidRequest, NearspanError, NoFaceFound, NoHandFound, PoorHand
from nearspan.faces import FaceFinder, no_face_found
from nearspan.faces.detection import detect
from nearspan.hands.finder import no_hand_found
from nearspan.recipes.kinds import Modalities
from nearspan.schemas.faces import Compared, ComparedKind, Detected, DetectedFace, Embedded, EmbeddedFace
from nearspan.schemas.networks import NetworksInUse

Shape = TypeVar("Shape", bound=DetectedFace)


@dataclass(frozen=True)
class Detection:
    finder: FaceFinder
    modalities: Modalities
    limits: Limits

    def networks(self) -> NetworksInUse:
        return replace(self.finder.in_use, hands=self.modalities["hand"].hands.in_use)

    def detect(self, uploads: Sequence[Upload], query: DetectQuery) -> Detected:
        """Each face or hand of each upload, the most prominent first. An upload with none has one result: an error."""
        self.modalities[query.kind].check_usable()
        if query.kind == "hand" and query.liveness == "require":
            raise InvalidRequest("liveness=require is for faces: nothing tells whether a hand is live. Leave it out.")
        find = partial(self._hands, query.knuckles) if query.kind == "hand" else partial(self._faces, DetectedFace)
        bounds = FaceQuery(**query.model_dump(exclude={"kind", "knuckles"}))
        return Detected(self._results(DetectedFace, find, uploads, bounds))

    def embed(self, uploads: Sequence[Upload], bounds: FaceQuery) -> Embedded:
        """The same, each with its embedding."""
        networks = self.finder.require_networks("An embedding")
        find = partial(self._faces, EmbeddedFace)
        return Embedded(networks.fingerprint, self._results(EmbeddedFace, find, uploads, bounds))

    def compare(
        self,
        kind: ComparedKind,
        uploads: Sequence[Upload],
        false_match_rate: float,
        boxes: Sequence[Box | None] = (None, None),
    ) -> Compared:
        if len(uploads) != 2:
            raise InvalidRequest(f"compare takes two pictures, and this request has {len(uploads)}.")
        first, second = (upload.read() for upload in uploads)
        labels = [label(upload.filename, index) for index, upload in enumerate(uploads)]
        found = Comparator(self.modalities[kind]).compare(first, second, false_match_rate, labels, boxes)
        return Compared(found.match, found.score, found.threshold, [list(box) if box else None for box in found.boxes])

    def _results(
        self,
        shape: type[Shape],
        find: Callable[[int, Upload, FaceQuery], list[Shape]],
        uploads: Sequence[Upload],
        bounds: FaceQuery,
    ) -> list[Shape]:
        self.finder.checks_liveness(bounds.liveness)  # A missing network is no one upload's fault.
        results: list[Shape] = []
        for index, upload in enumerate(uploads):
            max_faces = faces_wanted(bounds.max_faces, MOST_DETECTED - len(results))
            try:
                results += find(index, upload, bounds.model_copy(update={"max_faces": max_faces}))
            except NearspanError as error:
                about = error.about(label(upload.filename, index))
                if status_of(error) >= 500 or (len(uploads) == 1 and not isinstance(error, NoFaceFound | NoHandFound)):
                    raise about from None
                results.append(shape(index, upload.filename, error=result_error(about)))
            check_faces(len(results), MOST_DETECTED)
        return results

    def _hands(self, with_knuckles: bool, index: int, upload: Upload, bounds: FaceQuery) -> list[DetectedFace]:
        found = self.modalities["hand"].hands.find(upload.read(), self.limits, bounds.min_face, bounds.max_faces)
        results = [
            DetectedFace(
                index,
                upload.filename,
                box=list(box),
                landmarks=np.column_stack([hand.points.real, hand.points.imag]).round(1).tolist(),
                confidence=round(hand.confidence, 4),
                warnings=list(warnings),
                error=result_error(PoorHand(refusal)) if refusal else None,
                side=None if refusal else hand.side,
                knuckles=knuckles_of(region) if with_knuckles and not refusal else None,
            )
            for hand, box, region, refusal, warnings in found
            if hand.confidence >= (bounds.min_confidence or 0)
        ]
        if not results:
            raise no_hand_found()
        return results

    def _faces(self, shape: type[Shape], index: int, upload: Upload, bounds: FaceQuery) -> list[Shape]:
        embed, results = shape is EmbeddedFace, []
        for face in detect(upload.read(), **vars(bounds), embed=embed, networks=self.finder, limits=self.limits):
            result = shape(
                index,
                upload.filename,
                box=list(face.box),
                landmarks=face.landmarks.astype(np.float64).round(1).tolist(),
                confidence=round(face.confidence, 4),
                warnings=list(face.warnings),
                live=face.live,
                error=result_error(face.refusal) if face.refusal else None,
                **({} if face.embedding is None else {"vector": face.embedding.tolist()}),
            )
            results.append(result)
        if not results:
            raise no_face_found()
        return results
