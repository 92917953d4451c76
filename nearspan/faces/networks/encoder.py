"""An ArcFace-style encoder: a face that is aligned by its five landmarks goes in, and its embedding comes out."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import unit
from nearspan.faces.exposure import brightened, middle, shade_softened
from nearspan.faces.face import Landmarks, similarity
from nearspan.networks.devices import Device
from nearspan.networks.network_file import NetworkFile
from nearspan.networks.sessions import Session

if TYPE_CHECKING:
    from onnx import ModelProto

SIDE = 112
# Where SFace and InsightFace's encoders expect the landmarks.
TEMPLATE = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
BROWS_TO_MOUTH = np.s_[40:100, 30:82]
ALIASING = 0.6  # A warp that shrinks a picture further than this skips pixels.

RANGES = {"0..255": (0, 1), "-1..1": (127.5, 127.5), "0..1": (0, 255)}
"""The range that an encoder's input has, and what to subtract from the levels and divide them by to reach it."""
BGR = " BGR"
Scaling = str  # One of RANGES, followed by BGR for an encoder that takes blue first.
SCALINGS = *RANGES, *(name + BGR for name in RANGES)
USUAL_SCALING: Scaling = "0..255"


class Encoder:
    def __init__(self, file: NetworkFile, scaling: Scaling = USUAL_SCALING, device: Device | None = None) -> None:
        """Without a device it runs more slowly, but starts no thread, so that the process may still fork."""
        self.file, self.scaling = file, scaling
        self.session = device.running(file, _prepared) if device else Session(file, _prepared)

    def check(self) -> None:
        """Refuse a file that is damaged, or is no encoder, without running it."""
        from nearspan.networks import graphs

        graphs.check(_parsed(self.file), self.file)

    def embed(self, pixels: NDArray[np.uint8], landmarks: Landmarks) -> NDArray[np.float32]:
        """The embedding, of length one, of the face that has these landmarks in a grey or RGB picture."""
        return self.encode(encoder_input(pixels, landmarks))

    def encode(self, face: NDArray[np.uint8], scaling: Scaling | None = None) -> NDArray[np.float32]:
        """The same of a face that `encoder_input` has aligned."""
        scaling = scaling or self.scaling
        batch = np.empty((1, 3, SIDE, SIDE), np.float32)
        batch[0] = face if face.ndim == 2 else face.transpose(2, 0, 1)[:: -1 if scaling.endswith(BGR) else 1]
        offset, divisor = RANGES[scaling.removesuffix(BGR)]
        batch -= offset
        batch /= divisor
        embedding = self.session.run(batch)[0].ravel()
        if not np.isfinite(embedding).all():
            raise self.file.refusal("gives embeddings that are not numbers")
        return unit(embedding).astype(np.float32)


def encoder_input(pixels: NDArray[np.uint8], landmarks: Landmarks) -> NDArray[np.uint8]:
    """The face at 112×112 with its landmarks on the template, lit as well as may be, and black beyond the picture."""
    import cv2

    warp = similarity(landmarks, TEMPLATE)
    scale = math.hypot(*warp[:, 0])
    source = pixels if not 0 < scale < ALIASING else cv2.GaussianBlur(pixels, (0, 0), min(0.4 / scale, SIDE))
    face = np.asarray(cv2.warpAffine(source, warp, (SIDE, SIDE)), np.uint8)
    softened = shade_softened(face, face[BROWS_TO_MOUTH])
    return brightened(face, middle(face[SIDE // 4 :])) if softened is None else softened


def _parsed(file: NetworkFile) -> "ModelProto":
    from nearspan.networks import graphs

    model = graphs.parsed(file)
    shape, wanted = graphs.input_shape(model), (1, 3, SIDE, SIDE)
    if not (shape and len(shape) == 4 and all(has in (None, needs) for has, needs in zip(shape, wanted, strict=True))):
        raise file.refusal(f"is not an ArcFace-style encoder, whose one input is float32 of shape {wanted}")
    lengths = [length for length in graphs.output_shape(model) if length != 1]
    if sum(length is not None for length in lengths) > 1:
        raise file.refusal("is not a face encoder: its output is no vector")
    return model


def _prepared(file: NetworkFile) -> bytes:
    return _parsed(file).SerializeToString()
