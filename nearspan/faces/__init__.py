"""Finding faces in photos and registering them. A learned detector would replace `finding` and nothing else."""

from nearspan.faces.choosing import choose_subject, no_face_found
from nearspan.faces.face import Face
from nearspan.faces.finding import find_faces
from nearspan.faces.quality import judgeable, quality_warnings
from nearspan.faces.registration import DETAILED_FACE, inner_box, register

__all__ = [
    "DETAILED_FACE",
    "Face",
    "choose_subject",
    "find_faces",
    "inner_box",
    "judgeable",
    "no_face_found",
    "quality_warnings",
    "register",
]
