"""MediaPipe's palm detector (Zhang et al. 2020), which says where to look for each hand's landmarks."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.hands.frames import Frame, Pixels
from nearspan.networks.compiled import Compiled
from nearspan.networks.network_file import NetworkFile

if TYPE_CHECKING:
    from openvino import Model

SIDE = 192  # of the pictures that it was made for
STRIDES = {8: 2, 16: 6}  # of its grids, with the anchors in each cell
# MediaPipe's own step from a palm to its hand's square, in palms' sizes: towards the fingers, and the side.
HAND_SHIFT, HAND_SIDE = 0.5, 2.6
SURE, FAINT = 0.4, 0.03
SAME_PALM = 0.5  # in palms' sizes, between centres
MOST_PALMS = 8


class Palm(NamedTuple):
    frame: Frame  # the square of its whole hand, with the fingers up
    score: float

    @property
    def is_sure(self) -> bool:
        return self.score >= SURE

    def is_part_of(self, other: "Palm") -> bool:
        """Fingers often pass for a faint palm of their own."""
        is_within = abs(self.frame.centre - other.frame.centre) < abs(other.frame.across) / 2
        return self is other or (is_within and not self.is_sure)


class PalmDetector:
    def __init__(self, file: NetworkFile, reduction: int = 1) -> None:
        self._session, self._side = Compiled(file, adapt=partial(_reduce, reduction)), SIDE // reduction
        centres = {stride: np.arange(stride / 2, self._side, stride) for stride in STRIDES}
        self._anchors = np.concatenate([np.repeat(at + 1j * at[:, None], STRIDES[by]) for by, at in centres.items()])

    def find(self, picture: Pixels, view: Frame) -> list[Palm]:
        """Those in a square of an RGB picture, the likeliest first, and the faint ones too."""
        side = self._side
        boxes, logits = self._session.run(as_batch(view.cut(picture, side, side)))
        scores = 1 / (1 + np.exp(-logits.ravel().clip(-30, 30)))
        kept = np.flatnonzero(scores >= FAINT)
        boxes, scores = boxes[0, kept], scores[kept]
        # A row is the box's centre, its size, and seven points. We take the wrist and the middle finger's base.
        points = boxes[:, [0, 4, 8]] + 1j * boxes[:, [1, 5, 9]] + self._anchors[kept, None]
        sizes, palms = np.maximum(boxes[:, 2], 1), list[Palm]()
        while len(palms) < MOST_PALMS and scores.any():
            best = scores.argmax()
            same = np.abs(points[:, 0] - points[best, 0]) < SAME_PALM * sizes[best]
            weights = scores * same * (scores > scores[best] / 2)
            weights /= weights.sum()
            centre, wrist, finger = view.placed(weights @ points, side, side)
            up = weights @ sizes * abs(view.across) / side * np.exp(1j * np.angle(finger - wrist))
            palms.append(Palm(Frame(centre + HAND_SHIFT * up, 1j * HAND_SIDE * up), float(scores[best])))
            scores[same] = 0
        return palms


def _reduce(reduction: int, model: "Model") -> None:
    """Fit the graph to pictures so many times smaller. Only its upsamplings name a size."""
    from openvino import PartialShape
    from openvino.op import Constant

    model.get_parameters()[0].set_partial_shape(PartialShape([1, SIDE // reduction, SIDE // reduction, 3]))
    for size in (node.input(1) for node in model.get_ops() if node.get_type_name() == "Interpolate"):
        size.replace_source_output(Constant(size.get_source_output().get_node().data // reduction).output(0))
    model.validate_nodes_and_infer_types()


def as_batch(pixels: Pixels) -> Floats:
    """As both of MediaPipe's networks take a picture."""
    return np.multiply(pixels[None], 1 / 255, dtype=np.float32)
