"""Finding a picture's faces as CompreFace's options ask, and describing them in its words."""

import time
from dataclasses import dataclass, replace
from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from app.api.compreface import scales
from app.api.compreface.pictures import DetectorOptions
from app.api.guard import Call
from app.services.galleries.uploads import Upload
from app.services.recognition.limits import check_faces
from nearspan.core.domain import Box, Liveness
from nearspan.errors import NoFaceFound, SeveralFaces
from nearspan.faces import Face, Photo
from nearspan.faces.subject_face import CLEAR_LEAD
from nearspan.recipes.kinds import face_region
from nearspan.samples.regions import Region

SAFE_LEAD = 2.0  # A face that is this many times as prominent as the next is the only one that can be meant.


class FaceOptions(DetectorOptions):
    limit: int = Field(default=0, ge=0)
    face_plugins: str = ""
    status: bool = False
    detect_faces: bool = True

    def wants(self, plugin: str) -> bool:
        return plugin in (name.strip().lower() for name in self.face_plugins.split(","))


class Corners(TypedDict):
    probability: float
    x_max: int
    y_max: int
    x_min: int
    y_min: int


class Prediction(TypedDict):
    subject: str
    similarity: float


class Described(TypedDict):
    """What was not asked for is left out, and not null."""

    box: Corners
    landmarks: NotRequired[list[list[int]]]
    embedding: NotRequired[list[float]]
    execution_time: NotRequired[dict[str, float]]
    subjects: NotRequired[list[Prediction]]
    subject: NotRequired[str]
    similarity: NotRequired[float]


@dataclass(frozen=True)
class PictureFaces:
    """A picture's faces, the most prominent first."""

    faces: list[Described]
    regions: list[Region]  # Empty where nothing needs them.


def look(
    call: Call, upload: Upload, options: FaceOptions, to_match: bool, liveness: Liveness = "off", alone: bool = False
) -> PictureFaces:
    """`alone` asks for the picture's one face."""
    started = time.perf_counter()
    photo = _open(call, upload)
    if not options.detect_faces:
        width, height = photo.picture.size
        whole = Box(0, 0, width, height)
        found, boxes = photo.find_in(whole)[:1] or [Face(width / 2, height / 2, min(width, height))], [whole]
    else:
        found = _likely(photo, options)
        found = [_only(found)] if alone else found[: options.limit or None]
        check_faces(len(found), call.services.settings.limits.request_faces)
        boxes = [face.box(*photo.picture.size) for face in found]
    detected = time.perf_counter()
    regions = [face_region(photo, face) for face in found] if to_match or options.wants("calculator") else []
    if (finder := call.services.finder).checks_liveness(liveness):
        regions = [
            replace(region, liveness=finder.verdict(photo, face, region.values)) if region.judgeable else region
            for face, region in zip(found, regions, strict=True)
        ]
    seconds = {"detector": detected - started, "calculator": time.perf_counter() - detected}
    faces = [_described(face, box, options, seconds) for face, box in zip(found, boxes, strict=True)]
    for described, region in zip(faces, regions, strict=False):
        if options.wants("calculator") and region.analysis and region.analysis.embedding is not None:
            described["embedding"] = region.analysis.embedding.tolist()
    return PictureFaces(faces, regions)


def require_one_face(call: Call, upload: Upload, options: DetectorOptions, subject_is_known: bool) -> None:
    """CompreFace's callers cannot be warned of a bystander, so one is refused unless other samples tell them apart."""
    _only(_likely(_open(call, upload), options), CLEAR_LEAD if subject_is_known else SAFE_LEAD)


def _open(call: Call, upload: Upload) -> Photo:
    return call.services.finder.open(upload.read(), call.services.settings.limits)


def _likely(photo: Photo, options: DetectorOptions) -> list[Face]:
    found = [face for face in photo.find() if scales.probability(face.confidence) >= options.det_prob_threshold]
    if not found:
        raise NoFaceFound("No face is found in the picture. Send a clearer one, or lower det_prob_threshold.")
    return found


def _only(found: list[Face], lead: float = SAFE_LEAD) -> Face:
    if len(found) > 1 and found[0].prominence < lead * found[1].prominence:
        raise SeveralFaces("More than one face is found in the picture. Crop it to one.")
    return found[0]


def _described(face: Face, box: Box, options: FaceOptions, seconds: dict[str, float]) -> Described:
    probability = scales.probability(face.confidence) if options.detect_faces else 1.0
    right, bottom = box.x + box.width, box.y + box.height
    described = Described(box=Corners(probability=probability, x_max=right, y_max=bottom, x_min=box.x, y_min=box.y))
    if options.wants("landmarks"):
        described["landmarks"] = face.landmarks.round().astype(int).tolist()
    if options.status:
        described["execution_time"] = {stage: round(1000 * spent, 1) for stage, spent in seconds.items()}
    return described
