"""MiniFASNet (Minivision 2020): the scene around a face goes in, and the odds that the face is live come out."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.face import Face
from nearspan.networks.compiled import Compiled
from nearspan.networks.folder import files_of
from nearspan.networks.network_file import NetworkFile
from nearspan.networks.published import LIVENESS, MINIFASNET

if TYPE_CHECKING:
    from onnx import ModelProto

SIDE = 80
SCENE = 2.7  # The side of the square that it was trained on, in faces' sizes.
CLASSES, LIVE = 3, 1  # The other two are kinds of attack.
# Few faces have such log odds. A second look at them doubles the gap between the worst live face and the best print.
DOUBT = -6.0, 2.0


class LivenessNetwork:
    def __init__(self, file: NetworkFile) -> None:
        self.file, self._session = file, Compiled(file, is_exact=True)  # bfloat16 moves its log odds by up to 0.3.
        self._batch: int | None = None

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """The folder's, or None where it has none. Raises BadNetworks for a damaged or wrong one."""
        if not (files := files_of(LIVENESS, folder)):
            return None
        if files[0].sha256 != MINIFASNET.sha256:
            from nearspan.networks import graphs

            graphs.check(_parsed(files[0]), files[0])
        return cls(files[0])

    def log_odds(self, image: Image.Image, face: Face) -> float:
        """ln(live / not live), for a face in a colour picture. Where it is in doubt, its mirror image counts too."""
        blue_first = np.asarray(scene(image, face)).transpose(2, 0, 1)[::-1]
        odds = self._look(blue_first)
        return (odds + self._look(blue_first[..., ::-1])) / 2 if DOUBT[0] < odds < DOUBT[1] else odds

    def _look(self, planes: NDArray[np.uint8]) -> float:
        if self._batch is None:
            from nearspan.networks import graphs

            self._batch = (graphs.input_shape(_parsed(self.file)) or (1,))[0] or 1
        batch = np.empty((self._batch, 3, SIDE, SIDE), np.float32)
        batch[:] = planes
        logits = self._session.run(batch)[0][0].astype(np.float64)
        if logits.shape != (CLASSES,) or not np.isfinite(logits).all():
            raise self.file.refusal(f"does not give {CLASSES} numbers for a face")
        return float(logits[LIVE] - np.logaddexp.reduce(np.delete(logits, LIVE)))


def scene(image: Image.Image, face: Face) -> Image.Image:
    """The square around a face, moved or shrunk to stay inside the picture.

    It is sampled at points, as in training. Averaging hides the skin's texture, and makes live faces less sure.
    """
    side = min(SCENE * face.size, *image.size)
    left = min(max(face.x - side / 2, 0), image.width - side)
    top = min(max(face.y - side / 2, 0), image.height - side)
    square = left, top, left + side, top + side
    return image.transform((SIDE, SIDE), Image.Transform.EXTENT, square, Image.Resampling.BILINEAR)


def _parsed(file: NetworkFile) -> "ModelProto":
    from nearspan.networks import graphs

    model = graphs.parsed(file)
    shape, wanted = graphs.input_shape(model), (3, SIDE, SIDE)
    fits = shape and len(shape) == 4 and all(has in (None, needs) for has, needs in zip(shape[1:], wanted, strict=True))
    if not fits or graphs.output_shape(model)[1:] not in ((), (None,), (CLASSES,)):
        raise file.refusal(f"is not a MiniFASNet, which takes pictures of shape {wanted} and gives {CLASSES} numbers")
    return model
