"""One pass of YuNet (Wu, Peng and Yu 2023) over a picture, at the picture's own scale."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats
from nearspan.faces.face import Face
from nearspan.networks.network_file import NetworkFile
from nearspan.networks.sessions import Session

if TYPE_CHECKING:
    from onnx import ModelProto

STRIDES = (8, 16, 32)
OUTPUTS = [f"{head}_{stride}" for head in ("cls", "obj", "bbox", "kps") for stride in STRIDES]
SAME_FACE = 0.3  # intersection over union, as in OpenCV


class Responses(NamedTuple):
    """The places that look like faces, the surest first. Most are faint, and never become a `Face`."""

    confidences: Floats
    corners: Floats  # (n, 2, 2), of each box
    landmarks: Floats  # (n, 5, 2)

    @property
    def centres(self) -> Floats:
        return self.corners.mean(1)

    @property
    def sizes(self) -> Floats:
        return np.sqrt((self.corners[:, 1] - self.corners[:, 0]).prod(1))

    def only(self, which: Any) -> "Responses":
        return Responses(*(values[which] for values in self))

    def faces(self, min_confidence: float) -> Iterator[Face]:
        for at, confidence in enumerate(self.confidences.tolist()):
            if confidence < min_confidence:
                return
            yield Face.from_landmarks(self.landmarks[at], self.corners[at], confidence)


NO_RESPONSES = Responses(np.empty(0), np.empty((0, 2, 2)), np.empty((0, 5, 2)))


class YuNet:
    def __init__(self, file: NetworkFile) -> None:
        self.file = file
        self.session = Session(file, _prepared)

    def check(self) -> None:
        """Refuse a file that is damaged, or is no YuNet, without running it."""
        from nearspan.networks import graphs

        graphs.check(_parsed(self.file), self.file)

    def detect(self, pixels: NDArray[np.uint8], min_confidence: float) -> list[Face]:
        """The faces in a grey or RGB picture, the surest first."""
        return list(self.respond(pixels, min_confidence).faces(min_confidence))

    def respond(self, pixels: NDArray[np.uint8], min_confidence: float) -> Responses:
        import cv2

        height, width = pixels.shape[:2]
        batch = np.empty((1, 3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
        batch[..., height:, :] = batch[..., width:] = 0
        planes = [pixels] * 3 if pixels.ndim == 2 else cv2.split(pixels)[::-1]  # It takes BGR.
        for channel, plane in zip(batch[0], planes, strict=True):
            channel[:height, :width] = plane
        outputs = self.session.run(batch, OUTPUTS)
        classes, objects = (np.concatenate(outputs[at : at + 3], axis=1).ravel() for at in (0, 3))
        confidences = np.sqrt(classes * objects)
        (cells,) = np.nonzero(confidences >= min_confidence)
        if not len(cells):
            return NO_RESPONSES
        boxes, points = (np.concatenate(outputs[at : at + 3], axis=1)[0, cells] for at in (6, 9))
        grid = _cells(*batch.shape[2:])[cells]
        origins, strides = grid[:, :2], grid[:, 2:]
        sizes = np.exp(boxes[:, 2:]) * strides
        corners = origins + boxes[:, :2] * strides - sizes / 2
        landmarks = origins[:, None] + points.reshape(-1, 5, 2) * strides[:, None]
        kept = cv2.dnn.NMSBoxes(np.hstack([corners, sizes]).tolist(), confidences[cells].tolist(), 0, SAME_FACE)
        return Responses(confidences[cells[kept]], np.stack([corners, corners + sizes], 1)[kept], landmarks[kept])


@lru_cache(maxsize=8)
def _cells(height: int, width: int) -> NDArray[np.int32]:
    """The (x, y, stride) of each row of the outputs."""
    levels = []
    for stride in STRIDES:
        ys, xs = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        levels.append(np.column_stack([xs, ys, np.full_like(xs, stride)]))
    return np.concatenate(levels).astype(np.int32)


def _parsed(file: NetworkFile) -> "ModelProto":
    from nearspan.networks import graphs

    model = graphs.parsed(file)
    shape = graphs.input_shape(model)
    if not (shape and len(shape) == 4 and shape[1] == 3 and {out.name for out in model.graph.output} >= {*OUTPUTS}):
        raise file.refusal("is not a YuNet detector of 2023 or later")
    return model


def _prepared(file: NetworkFile) -> bytes:
    from nearspan.networks import graphs, heads

    model = _parsed(file)
    graphs.open_picture_size(model)
    heads.join_heads(model)
    return model.SerializeToString()
