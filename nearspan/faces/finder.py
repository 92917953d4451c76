"""Detect, align and encode, with the networks where there are any."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.core.domain import Limits, Liveness
from nearspan.errors import NoNetworks
from nearspan.faces.cascades.detector import CascadeDetector
from nearspan.faces.exposure import middle, shade_softened
from nearspan.faces.face import Face, Landmarks
from nearspan.faces.flaws import flaws_of, is_poor
from nearspan.faces.liveness.judge import judge
from nearspan.faces.liveness.network import LivenessNetwork
from nearspan.faces.liveness.verdicts import UNCHECKED, Verdict, check_mode
from nearspan.faces.networks.detector import NetworkDetector
from nearspan.faces.networks.encoder import encoder_input
from nearspan.faces.networks.face_networks import Networks, in_use
from nearspan.faces.opencv import BrokenOpenCV, require_opencv
from nearspan.faces.photos import CASCADES, Analysis, Detector, Photo
from nearspan.faces.registration import FACE_SIDE, REGION_SIDE
from nearspan.files.pictures import PictureSource
from nearspan.networks.description import describe
from nearspan.networks.devices import Device
from nearspan.networks.folder import Folder, networks_folder
from nearspan.schemas.networks import NetworksInUse

USUAL_FOLDER = ""  # NEARSPAN_NETWORKS_DIR, or else the user's cache folder
FETCH_LIVENESS = "nearspan networks fetch liveness"


class FaceFinder:
    """Everything that depends on which networks are in use. Any number of threads may share one."""

    def __init__(self, networks: Networks | None = None, liveness: LivenessNetwork | None = None) -> None:
        self.networks, self.liveness = networks, liveness
        self.name = networks.fingerprint if networks else CASCADES
        self._learned = NetworkDetector(networks.detector) if networks else None
        self.detector: Detector = self._learned or CascadeDetector()

    @classmethod
    def of_folder(cls, folder: Folder | None = None, device: str | None = None) -> Self:
        """With whichever networks the folder has."""
        return cls(Networks.open(folder, device), LivenessNetwork.open(networks_folder(folder)))

    @property
    def summary(self) -> str:
        """Lines that say what is in use and, where something is lacking, how to add it."""
        if self.liveness:
            return f"{self._face_summary}\nLiveness: the network {describe(self.liveness.file).name}"
        return f"{self._face_summary}\nLiveness: no network, so printed photos will pass. To add it: {FETCH_LIVENESS}"

    @property
    def _face_summary(self) -> str:
        try:
            require_opencv(cascades=self.networks is None)
        except BrokenOpenCV as error:
            return f"Faces cannot be found. {error.detail}"
        if self.networks is None:
            return (
                "Faces: no networks, so the cascades and texture are in use, which name few people from one photo. "
                "To add the networks: nearspan networks fetch"
            )
        names = " and ".join(describe(network.file).name for network in (self.networks.detector, self.networks.encoder))
        line = f"Faces: the networks {names} ({self.name}), from {self.networks.folder}"
        if self.networks.figures is None:
            line += ". Nobody has measured this encoder, so thresholds are cautious: nearspan networks calibrate PHOTOS"
        return line

    @property
    def in_use(self) -> NetworksInUse:
        return replace(in_use(self.networks), liveness=describe(self.liveness.file) if self.liveness else None)

    def open(self, source: PictureSource, limits: Limits) -> Photo:
        """Decode a photo, to find and cut its faces."""
        require_opencv(cascades=self.networks is None)
        return Photo(source, limits, self.detector, self.described)

    def analyse(self, pixels: NDArray[np.uint8]) -> Analysis:
        """The analysis of a kept region that another finder cut. Where no face is seen, the landmarks are nominal."""
        height, width = pixels.shape[:2]
        framed = Face(width / 2, height / 2, min(width, height) * FACE_SIDE / REGION_SIDE)
        seen = self.detector.near(Image.fromarray(pixels), framed)
        return self.described(pixels, (seen or framed).landmarks)

    def crop_landmarks(self, pixels: NDArray[np.uint8], in_hard_light: bool = True) -> Landmarks | None:
        """The landmarks of a face that fills its picture. None where none is seen, and always without networks."""
        softened = shade_softened(pixels, middle(pixels))
        if softened is not None and not in_hard_light:
            return None
        seen = self._learned and self._learned.filling(pixels if softened is None else softened)
        return seen.landmarks if seen else None

    def embed(self, pixels: NDArray[np.uint8], landmarks: Landmarks) -> NDArray[np.float32]:
        """The embedding, of length one, of the face that has these landmarks in a grey or RGB picture."""
        return self.require_networks("An embedding").encoder.embed(pixels, landmarks)

    def is_poor(self, embedding: NDArray[np.float32] | None) -> bool:
        """Whether an embedding holds little of the person."""
        networks = self.networks
        return networks is not None and embedding is not None and is_poor(networks.for_matching(embedding), networks)

    def checks_liveness(self, mode: Liveness) -> bool:
        """Whether faces are to be judged. Raises where a mode cannot be kept."""
        check_mode(mode)
        if mode == "require" and self.liveness is None:
            raise NoNetworks(
                "liveness=require needs the liveness network, and there is none. "
                f"Run `{FETCH_LIVENESS}` where the server runs, and start it again."
            )
        return mode != "off" and self.liveness is not None

    def verdict(self, photo: Photo, face: Face, region: NDArray[np.uint8]) -> Verdict:
        """Whether one of a photo's faces, whose region has been cut, is live."""
        return judge(self.liveness, photo, face, region) if self.liveness else UNCHECKED

    def require_networks(self, purpose: str) -> Networks:
        """The networks, or a refusal that says how to get them."""
        if self.networks is None:
            raise NoNetworks(
                f"{purpose} needs the face networks, and there are none. "
                "Run `nearspan networks fetch` where the server runs, and start it again."
            )
        return self.networks

    def described(
        self, pixels: NDArray[np.uint8], landmarks: Landmarks, embedding: NDArray[np.float32] | None = None
    ) -> Analysis:
        """The analysis of a face whose landmarks are known, and perhaps its embedding for matching."""
        if self.networks is None:
            return Analysis(self.name, landmarks)
        face = encoder_input(pixels, landmarks)
        if embedding is None:
            embedding = self.networks.for_matching(self.networks.encoder.encode(face))
        flaws = flaws_of(embedding, self.networks, face).tolist()
        return Analysis(self.name, landmarks, embedding, flaws)


def finder_in(networks: Folder | None) -> FaceFinder:
    """The finder for a program's `networks` argument: a folder, USUAL_FOLDER, or None to do without."""
    if networks is None:
        return FaceFinder()
    folder = networks_folder(networks)
    files = [(path.name, path.stat()) for path in sorted(folder.glob("*.*")) if path.is_file()]
    finder = _last_finder(folder, tuple((name, facts.st_size, facts.st_ctime_ns) for name, facts in files))
    if networks and not (finder.networks or finder.liveness):
        raise NoNetworks(f"{networks} holds no face networks. Check the path, or give networks=None to do without.")
    return finder


@lru_cache(maxsize=1)
def _last_finder(folder: Path, _files: object) -> FaceFinder:
    """Loading the networks takes far longer than running them, so they are kept until the folder's files change."""
    Device.chosen().require()
    return FaceFinder.of_folder(folder)
