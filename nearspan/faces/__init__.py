"""Faces in photos: detect, align and encode."""

from nearspan.faces.cascades.detector import find_faces
from nearspan.faces.face import Face, Landmarks
from nearspan.faces.finder import FaceFinder
from nearspan.faces.networks.face_networks import Networks
from nearspan.faces.networks.figures import Figures
from nearspan.faces.photos import CASCADES, Analysis, Photo
from nearspan.faces.quality import judgeable, quality_warnings
from nearspan.faces.registration import NOMINAL_LANDMARKS, aligned, inner_box, register
from nearspan.faces.subject_face import choose_subject, no_face_found
from nearspan.networks.network_file import BadNetworks

__all__ = [
    "CASCADES",
    "NOMINAL_LANDMARKS",
    "Analysis",
    "BadNetworks",
    "Face",
    "FaceFinder",
    "Figures",
    "Landmarks",
    "Networks",
    "Photo",
    "aligned",
    "choose_subject",
    "find_faces",
    "inner_box",
    "judgeable",
    "no_face_found",
    "quality_warnings",
    "register",
]
