"""The networks that the parts share."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.faces.sface_shape import sface_shaped
from nearspan.faces import Networks
from nearspan.faces.networks.face_networks import FIGURES
from nearspan.faces.networks.figures import SFACE_FIGURES
from nearspan.networks.folder import networks_folder
from nearspan.networks.network_file import NetworkFile


def networks(folder: Path | None = None) -> Networks:
    if (opened := Networks.open(folder)) is None:
        raise SystemExit(f"There are no networks in {networks_folder()}. Set NEARSPAN_NETWORKS_DIR, or fetch them.")
    return opened


def encoders() -> Iterator[tuple[str, Networks]]:
    """The folder's networks and then, unless its encoder is SFace, the same with one that takes as long as SFace."""
    yield "the folder's encoder", (opened := networks())
    if opened.encoder.file.sha256 != SFACE_FIGURES.encoder_sha256:
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(opened.folder, Path(scratch, "networks"))
            (encoder := folder / opened.encoder.file.path.name).write_bytes(sface_shaped())
            replace(SFACE_FIGURES, encoder_sha256=NetworkFile.at(encoder).sha256).write(folder / FIGURES)
            yield "a graph of SFace's shape, which recognises nobody", networks(folder)
