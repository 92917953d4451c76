"""The face networks: a detector, an encoder, and that encoder's figures."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nearspan.core import fitted
from nearspan.core.arrays import Floats, unit
from nearspan.faces.networks.bank import sharp_regions, spoiled_regions
from nearspan.faces.networks.encoder import Encoder
from nearspan.faces.networks.figures import SFACE_FIGURES, Figures
from nearspan.faces.networks.input_form import scaling_of
from nearspan.faces.networks.yunet import YuNet
from nearspan.faces.registration import NOMINAL_LANDMARKS
from nearspan.networks.description import describe
from nearspan.networks.devices import Device
from nearspan.networks.folder import Folder, files_of, networks_folder
from nearspan.networks.published import FACES, YUNET
from nearspan.schemas.networks import EncoderDescription, EncoderFigures, NetworksInUse

FIGURES = "encoder.json"
# Raise it when a change to the code moves the embeddings, so that stored ones are computed again.
EMBEDDING_VERSION = 1


@dataclass(frozen=True, eq=False)
class Networks:
    """A folder's networks. They are checked when it is opened, and loaded when they are first run."""

    folder: Path
    detector: YuNet
    encoder: Encoder
    figures: Figures | None
    """None where nobody has measured this encoder."""

    @classmethod
    def open(cls, folder: Folder | None = None, device: str | None = None) -> Self | None:
        """The networks in a folder, or None where it has none. Raises BadNetworks for damaged or wrong ones."""
        root = networks_folder(folder)
        if not (files := files_of(FACES, root)):
            return None
        detector, encoder_file, written = YuNet(files[0]), files[1], Figures.read(root / FIGURES)
        # An earlier `fetch` wrote its assumptions about SFace into the folder, and today's are better.
        known = (written, SFACE_FIGURES) if written and written.measured else (SFACE_FIGURES, written)
        figures = next((one for one in known if one and one.encoder_sha256 == encoder_file.sha256), None)
        # A known checksum vouches for a file, and saves loading it.
        if detector.file.sha256 != YUNET.sha256:
            detector.check()
        if figures is None:
            # Its session ends here, since a server may yet fork.
            (trial := Encoder(encoder_file)).check()
        scaling = figures.scaling if figures else scaling_of(trial)
        return cls(root, detector, Encoder(encoder_file, scaling, Device.chosen(device)), figures)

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
    def bank(self) -> NDArray[np.float32]:
        """The embeddings, for matching, of the spoiled faces."""
        return self._embedded(spoiled_regions())

    @cached_property
    def drawings(self) -> NDArray[np.float32]:
        """Those of the same faces before they were spoiled."""
        return self._embedded(sharp_regions())

    @cached_property
    def bank_cosine(self) -> float:
        return float(np.mean(self.bank @ self.bank.T))

    @cached_property
    def strangers(self) -> tuple[float, float]:
        """The mean and the deviation of the cosines between good photos of different people.

        Without figures, the bank shows the mean: a direction that all embeddings share draws its faces together too.
        The deviation is what people's likeness gives, with what chance gives vectors of this length. A shared
        direction narrows it by `room`, but also lengthens the similarities' tail, so only half of that is believed.
        """
        if figures := self.matching_figures:
            return figures.impostor_mean, figures.impostor_deviation
        room = min((1 - self.bank_cosine) / (1 - fitted.BANK_COSINE), 1)
        return 1 - room, math.hypot(fitted.LOOK_ALIKE_DEVIATION, self.bank.shape[1] ** -0.5) * math.sqrt(room)

    def warm(self) -> None:
        """Load the encoder and embed the bank now, so that no photo waits for them."""
        _ = self.bank

    def _embedded(self, regions: list[NDArray[np.uint8]]) -> NDArray[np.float32]:
        return np.array([self.for_matching(self.encoder.embed(region, NOMINAL_LANDMARKS)) for region in regions])

    @cached_property
    def _shared(self) -> NDArray[np.float32] | None:
        return np.array(self.figures.mean_embedding, np.float32) if self.figures and self.figures.centred else None


def centred(embeddings: Floats, mean: Floats) -> NDArray[np.float32]:
    """Embeddings at right angles to the mean one, and of length one again."""
    direction = unit(mean)
    return unit(embeddings - (embeddings @ direction)[..., None] * direction).astype(np.float32)


def in_use(networks: Networks | None) -> NetworksInUse:
    if networks is None:
        return NetworksInUse()
    shown = None
    if figures := networks.figures:
        cosines = {f"{rate:g}": cosine for rate, cosine in figures.cosines.items()}
        impostor = figures.impostor_mean, figures.impostor_deviation
        genuine = figures.genuine_mean, figures.genuine_deviation
        shown = EncoderFigures(*impostor, cosines, *genuine, figures.people, figures.photos)
    facts = vars(describe(networks.encoder.file))
    encoder = EncoderDescription(**facts, scaling=networks.encoder.scaling, figures=shown)
    return NetworksInUse(describe(networks.detector.file), encoder, networks.fingerprint)
