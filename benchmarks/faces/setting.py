"""The networks that the parts share."""

from nearspan.faces import Networks
from nearspan.networks.folder import networks_folder


def networks() -> Networks:
    if (opened := Networks.open()) is None:
        raise SystemExit(f"There are no networks in {networks_folder()}. Set NEARSPAN_NETWORKS_DIR, or fetch them.")
    return opened
