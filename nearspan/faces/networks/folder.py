"""The folder that holds a detector, an encoder, and that encoder's figures."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats, unit
from nearspan.faces.networks.encoder import USUAL_SCALING, Encoder
from nearspan.faces.networks.figures import Figures
from nearspan.faces.networks.published import SFACE_FIGURES, YUNET
from nearspan.faces.networks.yunet import YuNet
from nearspan.networks.sessions import BadNetworks, NetworkFile

DETECTOR, ENCODER, FIGURES = "detector.onnx", "encoder.onnx", "encoder.json"
# Raise it when a change to the code moves the embeddings, so that stored ones are computed again.
EMBEDDING_VERSION = 1


def default_folder() -> Path:
    """NEARSPAN_NETWORKS_DIR, or else a folder in the user's cache."""
    if chosen := os.environ.get("NEARSPAN_NETWORKS_DIR", "").strip():
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("nearspan", appauthor=False) / "networks"


@dataclass(frozen=True, eq=False)
class Networks:
    """A folder's networks. They are checked when it is opened, and loaded when they are first run."""

    folder: Path
    detector: YuNet
    encoder: Encoder
    figures: Figures | None
    """None where nobody has measured this encoder."""

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> Self | None:
        """The networks in a folder, or None where it has none. Raises BadNetworks for damaged or wrong ones."""
        root = (default_folder() if folder is None else Path(folder).expanduser()).absolute()
        if not _holds_both(root):
            return None
        detector, encoder_file = YuNet(NetworkFile.at(root / DETECTOR)), NetworkFile.at(root / ENCODER)
        written = (Figures.read(root / FIGURES), SFACE_FIGURES)
        figures = next((one for one in written if one and one.encoder_sha256 == encoder_file.sha256), None)
        encoder = Encoder(encoder_file, figures.scaling if figures else USUAL_SCALING)
        # A known checksum vouches for a file, and saves loading it.
        if detector.file.sha256 != YUNET.sha256:
            detector.check()
        if figures is None:
            encoder.check()
        return cls(root, detector, encoder, figures)

    @property
    def fingerprint(self) -> str:
        """A short digest of everything that decides the embeddings."""
        parts = self.detector.file.sha256, self.encoder.file.sha256, self.encoder.scaling, str(EMBEDDING_VERSION)
        direction = b"" if self._shared is None else self._shared.tobytes()
        return hashlib.sha256(" ".join(parts).encode() + direction).hexdigest()[:12]

    @property
    def matching_figures(self) -> Figures | None:
        """Those of the embeddings that `for_matching` gives."""
        return self.figures and (self.figures.centred or self.figures)

    def for_matching(self, embedding: NDArray[np.float32]) -> NDArray[np.float32]:
        """An embedding without what everybody's share. A poor photo has more of that, and would match anybody."""
        return embedding if self._shared is None else centred(embedding, self._shared)

    @cached_property
    def _shared(self) -> NDArray[np.float32] | None:
        return np.array(self.figures.mean_embedding, np.float32) if self.figures and self.figures.centred else None


def centred(embeddings: Floats, mean: Floats) -> NDArray[np.float32]:
    """Embeddings at right angles to the mean one, and of length one again."""
    direction = unit(mean)
    return unit(embeddings - (embeddings @ direction)[..., None] * direction).astype(np.float32)


def _holds_both(root: Path) -> bool:
    try:
        names = {path.name for path in root.iterdir()}
    except FileNotFoundError:
        return False
    except OSError as error:
        raise BadNetworks(f"The networks' folder {root} cannot be read: {error.strerror}.") from error
    missing = [name for name in (DETECTOR, ENCODER) if name not in names]
    if missing and (others := sorted(name for name in names if name.endswith(".onnx"))):
        raise BadNetworks(
            f"{root} has {', '.join(others)} but no {' and no '.join(missing)}. "
            "Add what is missing under that name, run `nearspan networks fetch`, or empty the folder."
        )
    return not missing
