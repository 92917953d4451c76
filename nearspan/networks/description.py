"""What `nearspan networks show` and the API say about a network's file."""

from nearspan.networks.network_file import NetworkFile
from nearspan.networks.published import SETS
from nearspan.schemas.networks import NetworkDescription


def describe(file: NetworkFile) -> NetworkDescription:
    """A published network goes by its own name, and any other by its file's."""
    known = {one.sha256: one for networks in SETS.values() for one in networks.files.values()}.get(file.sha256)
    name, licence = (known.name, known.licence) if known else (file.path.name, None)
    return NetworkDescription(name, licence, file.sha256, file.size)
