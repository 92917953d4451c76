"""Which of a photo's faces is the subject's."""

from collections.abc import Sequence

from nearspan.core.domain import Box
from nearspan.errors import NoFaceFound, PoorQuality, SeveralFaces
from nearspan.faces.face import Face
from nearspan.faces.photos import Photo
from nearspan.faces.quality import SMALLEST_JUDGEABLE, judgeable

CLEAR_LEAD = 1.25
SAME_BOX = 0.5  # intersection over union


def no_face_found() -> NoFaceFound:
    """The answer to a photo without a face."""
    return NoFaceFound(
        "No face was found. Send an upright photo of someone facing the camera, or, "
        "for faces that are already cut out, use a gallery of kind face_crop."
    )


def choose_subject(faces: Sequence[Face], width: int, height: int) -> Face:
    """The one face that is clearly the subject of a photo of this size. `faces` come most prominent first."""
    if not faces:
        raise no_face_found()
    if len(faces) == 1 or faces[0].prominence >= CLEAR_LEAD * faces[1].prominence:
        return faces[0]
    raise SeveralFaces(
        f"There are {len(faces)} faces, and none is clearly the subject. "
        "Send one of the boxes as the field box (x,y,width,height), or crop the photo.",
        boxes=[list(face.box(width, height)) for face in faces],
    )


def boxed_face(photo: Photo, box: Box) -> Face:
    """The face that a caller points at. It is refused if it is too small ever to be named."""
    # A search of the box alone can miss a face at the limit of what is found, or place it otherwise than the search
    # that gave the caller this box. So that search is repeated first, and last as if it had asked for small faces.
    found = (
        _filling(box, photo, photo.find())
        or photo.find_in(box)
        or _filling(box, photo, photo.find(min_face=min(box.width, box.height) // 2))
    )
    if not found:
        raise no_face_found()
    if not judgeable(face := found[0]):
        raise PoorQuality(
            f"The face in the box is {int(face.size)} pixels across, and none under {SMALLEST_JUDGEABLE} is named. "
            "Use a photo from closer."
        )
    return face


def _filling(box: Box, photo: Photo, faces: Sequence[Face]) -> list[Face]:
    """Those of a photo's faces whose own box is about this one, the best fit first."""
    overlaps = {face: _overlap(box, face.box(*photo.picture.size)) for face in faces}
    return sorted((face for face in faces if overlaps[face] >= SAME_BOX), key=lambda face: -overlaps[face])


def _overlap(a: Box, b: Box) -> float:
    width = max(min(a.x + a.width, b.x + b.width) - max(a.x, b.x), 0)
    height = max(min(a.y + a.height, b.y + b.height) - max(a.y, b.y), 0)
    return width * height / (a.width * a.height + b.width * b.height - width * height)
