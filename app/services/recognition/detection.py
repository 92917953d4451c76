"""Finding and encoding faces with no gallery. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TypeVar

import numpy as np

from app.errors import status_of
from app.services.galleries.uploads import Upload, label
from app.services.recognition.limits import MOST_DETECTED, check_faces, faces_wanted
from app.services.recognition.questions import result_error
from nearspan.core.domain import Limits
from nearspan.errors import NearspanError, NoFaceFound
from nearspan.faces import FaceFinder, no_face_found
from nearspan.faces.detection import detect
from nearspan.faces.networks.face_networks import in_use
from nearspan.schemas.faces import Detected, DetectedFace, Embedded, EmbeddedFace
from nearspan.schemas.networks import NetworksInUse


@dataclass(frozen=True, slots=True)
class FaceBounds:
    """Which of a photo's faces are wanted."""

    min_face: int | None = None
    max_faces: int | None = None
    min_confidence: float | None = None


Shape = TypeVar("Shape", bound=DetectedFace)


@dataclass(frozen=True)
class Detection:
    finder: FaceFinder
    limits: Limits

    def networks(self) -> NetworksInUse:
        return in_use(self.finder.networks)

    def detect(self, uploads: Sequence[Upload], bounds: FaceBounds) -> Detected:
        """Each face of each upload, the most prominent first. An upload with none has one result, with an error."""
        return Detected(self._results(DetectedFace, uploads, bounds))

    def embed(self, uploads: Sequence[Upload], bounds: FaceBounds) -> Embedded:
        """The same, each with its embedding."""
        networks = self.finder.require_networks("An embedding")
        return Embedded(networks.fingerprint, self._results(EmbeddedFace, uploads, bounds))

    def _results(self, shape: type[Shape], uploads: Sequence[Upload], bounds: FaceBounds) -> list[Shape]:
        results: list[Shape] = []
        for index, upload in enumerate(uploads):
            max_faces = faces_wanted(bounds.max_faces, MOST_DETECTED - len(results))
            try:
                results += self._faces(shape, index, upload, replace(bounds, max_faces=max_faces))
            except NearspanError as error:
                about = error.about(label(upload.filename, index))
                if status_of(error) >= 500 or (len(uploads) == 1 and not isinstance(error, NoFaceFound)):
                    raise about from None
                results.append(shape(index, upload.filename, error=result_error(about)))
            check_faces(len(results), MOST_DETECTED)
        return results

    def _faces(self, shape: type[Shape], index: int, upload: Upload, bounds: FaceBounds) -> list[Shape]:
        embed, results = shape is EmbeddedFace, []
        for face in detect(upload.read(), **asdict(bounds), embed=embed, networks=self.finder, limits=self.limits):
            result = shape(
                index,
                upload.filename,
                box=list(face.box),
                landmarks=face.landmarks.astype(np.float64).round(1).tolist(),
                confidence=round(face.confidence, 4),
                warnings=list(face.warnings),
                **({} if face.embedding is None else {"vector": face.embedding.tolist()}),
            )
            results.append(result)
        if not results:
            raise no_face_found()
        return results
