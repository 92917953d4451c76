"""The server's answers about faces with no gallery, and about its networks."""

from dataclasses import dataclass, field
from typing import TypedDict

from nearspan.client.records import Problem


class FaceOptions(TypedDict, total=False):
    min_face: int | None
    max_faces: int | None
    min_confidence: float | None


@dataclass(frozen=True)
class DetectedFace:
    """`index` is its photo's place in the request. A photo with no face has one of these, with an `error`."""

    index: int
    filename: str | None
    box: list[int] | None = None
    landmarks: list[list[float]] | None = None
    confidence: float | None = None
    warnings: list[str] = field(default_factory=list)
    error: Problem | None = None


@dataclass(frozen=True)
class EmbeddedFace(DetectedFace):
    vector: list[float] | None = None


@dataclass(frozen=True)
class Detection:
    results: list[DetectedFace]


@dataclass(frozen=True)
class Embeddings:
    """Vectors can be compared only with others that have the same `fingerprint`."""

    fingerprint: str
    results: list[EmbeddedFace]


@dataclass(frozen=True)
class Comparison:
    """It is true exactly when it is a `match`. `boxes` has the face that was used in each photo."""

    match: bool
    score: float
    threshold: float
    boxes: list[list[int] | None]

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class EncoderFigures:
    impostor_mean: float
    impostor_deviation: float
    cosines: dict[str, float]
    genuine_mean: float
    genuine_deviation: float
    people: int
    photos: int


@dataclass(frozen=True)
class Network:
    name: str
    licence: str | None
    sha256: str
    size: int


@dataclass(frozen=True)
class EncoderNetwork(Network):
    scaling: str
    figures: EncoderFigures | None


@dataclass(frozen=True)
class NetworksInUse:
    """All None where the server has no networks."""

    detector: Network | None
    encoder: EncoderNetwork | None
    fingerprint: str | None
