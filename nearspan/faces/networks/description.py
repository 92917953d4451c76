"""What `nearspan networks show` and the API say about the networks in use."""

from dataclasses import dataclass
from typing import Self

from nearspan.faces.networks.folder import Networks
from nearspan.faces.networks.published import BY_CHECKSUM, name_of
from nearspan.networks.sessions import NetworkFile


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
    """All null where the cascades and texture are in use."""

    detector: NetworkDescription | None = None
    encoder: EncoderDescription | None = None
    fingerprint: str | None = None
    """Embeddings can be compared only with others that were made under the same one."""

    @classmethod
    def of(cls, networks: Networks | None) -> Self:
        if networks is None:
            return cls()
        shown = None
        if figures := networks.figures:
            cosines = {f"{rate:g}": cosine for rate, cosine in figures.cosines.items()}
            impostor = figures.impostor_mean, figures.impostor_deviation
            genuine = figures.genuine_mean, figures.genuine_deviation
            shown = EncoderFigures(*impostor, cosines, *genuine, figures.people, figures.photos)
        encoder = EncoderDescription(*_facts(networks.encoder.file), networks.encoder.scaling, shown)
        return cls(NetworkDescription(*_facts(networks.detector.file)), encoder, networks.fingerprint)


def _facts(file: NetworkFile) -> tuple[str, str | None, str, int]:
    known = BY_CHECKSUM.get(file.sha256)
    return name_of(file), known.licence if known else None, file.sha256, file.size
