"""The networks that `nearspan networks fetch` gets, from their makers' repositories on Hugging Face."""

from dataclasses import dataclass

from nearspan.faces.networks.figures import Figures
from nearspan.networks.sessions import NetworkFile


@dataclass(frozen=True)
class Published:
    name: str
    licence: str
    repository: str
    filename: str
    sha256: str
    figures: Figures | None = None


YUNET = Published(
    "YuNet 2023mar",
    "MIT",
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
# Not measured on SFace. Each cosine is a little stricter than a MobileFaceNet's on LFW, and from 1 in 1,000 on well
# above the thresholds that OpenCV (0.363) and deepface (0.407) publish for SFace. `calibrate` replaces them.
SFACE_FIGURES = Figures(
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    impostor_mean=0.05,
    impostor_deviation=0.145,
    cosines={0.1: 0.25, 0.01: 0.38, 0.001: 0.49, 0.0001: 0.56},
    genuine_mean=0.65,
    genuine_deviation=0.12,
)
SFACE = Published(
    "SFace 2021dec",
    "Apache-2.0",
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    SFACE_FIGURES.encoder_sha256,
    SFACE_FIGURES,
)
BY_CHECKSUM = {network.sha256: network for network in (YUNET, SFACE)}


def name_of(file: NetworkFile) -> str:
    """A published network's own name, and for any other its file's."""
    return known.name if (known := BY_CHECKSUM.get(file.sha256)) else file.path.name
