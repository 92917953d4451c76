"""Faces as blocks of oriented texture, so that a scarf or a shadow spoils only its own blocks."""

import numpy as np

from app.core.arrays import Floats, Inputs
from app.core.descriptor import Descriptor, Preset, Prior
from app.core.oriented_texture import OrientedTexture
from app.domain import Kind

PRESETS: dict[Kind, Preset] = {
    "face_crop": Preset((56, 68), "mnsmc_ratio", "lrc", pca_dims=200, dims=150, neighbors=3),
    "face": Preset((56, 68), "mnsmc_ratio", "lrc", pca_dims=200, dims=150, neighbors=3),
}
BANDS = 4


class FaceTexture(Descriptor):
    """Oriented texture of the picture's logarithm, one block to a horizontal band."""

    least_error = 1e-3
    prior = Prior(mean=0.6, spread=0.15)

    def __init__(self, kind: Kind, width: int, height: int) -> None:
        self._band = max(height // BANDS, 1)
        self._texture = OrientedTexture(width, self._band)

    def samples(self, inputs: Inputs) -> Floats:
        images = np.log(inputs[:, : BANDS * self._band].astype(np.float32) + 2)
        bands = images.reshape(-1, self._band, inputs.shape[2])
        return self._texture.samples(bands).reshape(len(inputs), 1, BANDS, -1)
