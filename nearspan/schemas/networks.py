"""The networks that are in use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkDescription:
    name: str
    licence: str | None
    """Known for the networks that `fetch` gets."""
    sha256: str
    size: int
    """In bytes."""


@dataclass(frozen=True)
class EncoderFigures:
    """Cosines between two photos' embeddings. Where `people` is 0 they are assumed, not measured."""

    impostor_mean: float
    impostor_deviation: float
    cosines: dict[str, float]
    """For each false match rate, the cosine that this share of pairs of different people reach."""
    genuine_mean: float
    genuine_deviation: float
    people: int
    photos: int


@dataclass(frozen=True)
class EncoderDescription(NetworkDescription):
    scaling: str
    figures: EncoderFigures | None


@dataclass(frozen=True)
class NetworksInUse:
    """The first three are null where the cascades and texture are in use."""

    detector: NetworkDescription | None = None
    encoder: EncoderDescription | None = None
    fingerprint: str | None = None
    """Embeddings can be compared only with others that were made under the same one."""
    liveness: NetworkDescription | None = None
    """Null where printed photos will pass."""
    hands: list[NetworkDescription] | None = None
    """The detector and the landmark network. Null where there can be no gallery of kind `hand`."""
