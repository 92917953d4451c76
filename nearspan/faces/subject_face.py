"""Which of a photo's faces is the subject's."""

from collections.abc import Sequence

from nearspan.errors import NoFaceFound, SeveralFaces
from nearspan.faces.face import Face

CLEAR_LEAD = 1.25


def no_face_found() -> NoFaceFound:
    """The answer to a photo without a face."""
    return NoFaceFound(
        "No face was found. Send an upright photo of someone facing the camera, or, "
        "for faces that are already cut out, use a gallery of kind face_crop."
    )


def choose_subject(faces: Sequence[Face], width: int, height: int, boxed: bool = False) -> Face:
    """The one face that is clearly the subject of a photo of this size. `faces` come most prominent first.

    With `boxed` they were found inside the caller's box, which has made the choice already.
    """
    if not faces:
        raise no_face_found()
    if boxed or len(faces) == 1 or faces[0].prominence >= CLEAR_LEAD * faces[1].prominence:
        return faces[0]
    raise SeveralFaces(
        f"There are {len(faces)} faces, and none is clearly the subject. "
        "Send one of the boxes as the field box (x,y,width,height), or crop the photo.",
        boxes=[list(face.box(width, height)) for face in faces],
    )
