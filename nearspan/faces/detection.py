"""The faces in a photo, with no gallery."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearspan.core.domain import Box, Limits, Liveness
from nearspan.errors import InvalidRequest, NotLive
from nearspan.faces.face import Landmarks
from nearspan.faces.finder import USUAL_FOLDER, FaceFinder, finder_in
from nearspan.faces.liveness.verdicts import UNCHECKED
from nearspan.faces.quality import quality_warnings
from nearspan.faces.registration import registered_landmarks
from nearspan.files.pictures import PictureSource
from nearspan.networks.folder import Folder


class FoundFace(NamedTuple):
    box: Box  # in the upright photo
    landmarks: Landmarks
    confidence: float
    warnings: tuple[str, ...]  # what would make it a poor sample
    embedding: NDArray[np.float32] | None  # of length one, where it was asked for
    live: bool | None = None  # None where it was not checked, or cannot be told
    refusal: NotLive | None = None  # by the mode of liveness. A refused face has no embedding


def detect(
    photo: PictureSource,
    *,
    min_face: int | None = None,
    max_faces: int | None = None,
    min_confidence: float | None = None,
    embed: bool = False,
    liveness: Liveness = "off",
    networks: Folder | FaceFinder | None = USUAL_FOLDER,
    limits: Limits | None = None,
) -> list[FoundFace]:
    """The faces in a photo, the most prominent first. `min_face` is in pixels, and `embed` adds their embeddings."""
    if max_faces is not None and max_faces < 1:
        raise InvalidRequest(f"max_faces must be at least 1, not {max_faces}.")
    finder = networks if isinstance(networks, FaceFinder) else finder_in(networks)
    judges = finder.checks_liveness(liveness)
    opened, found = finder.open(photo, limits or Limits()), []
    for face in opened.find(min_face, max_faces, min_confidence):
        pixels, box = opened.register(face), face.box(*opened.picture.size)
        verdict = finder.verdict(opened, face, pixels) if judges else UNCHECKED
        refusal = verdict.refusal(liveness)
        embedding = finder.embed(pixels, registered_landmarks(face)) if embed and not refusal else None
        warnings = quality_warnings(pixels, face, finder.is_poor(embedding))
        found.append(FoundFace(box, face.landmarks, face.confidence, warnings, embedding, verdict.live, refusal))
    return found
