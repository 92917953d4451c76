"""What `nearspan networks show` and the API say about the networks in use."""

from nearspan.faces.networks.folder import Networks
from nearspan.faces.networks.published import BY_CHECKSUM, name_of
from nearspan.networks.sessions import NetworkFile
from nearspan.schemas.networks import EncoderDescription, EncoderFigures, NetworkDescription, NetworksInUse


def describe(networks: Networks | None) -> NetworksInUse:
    if networks is None:
        return NetworksInUse()
    shown = None
    if figures := networks.figures:
        cosines = {f"{rate:g}": cosine for rate, cosine in figures.cosines.items()}
        impostor = figures.impostor_mean, figures.impostor_deviation
        genuine = figures.genuine_mean, figures.genuine_deviation
        shown = EncoderFigures(*impostor, cosines, *genuine, figures.people, figures.photos)
    encoder = EncoderDescription(*_facts(networks.encoder.file), networks.encoder.scaling, shown)
    return NetworksInUse(NetworkDescription(*_facts(networks.detector.file)), encoder, networks.fingerprint)


def _facts(file: NetworkFile) -> tuple[str, str | None, str, int]:
    known = BY_CHECKSUM.get(file.sha256)
    return name_of(file), known.licence if known else None, file.sha256, file.size
