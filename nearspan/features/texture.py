"""What the textures share. Each kind of gallery has its own: see `modalities`."""

import numpy as np
from numpy.typing import NDArray

from nearspan.core.recipe import MOST_DIMS
from nearspan.features.feature import PictureFeature
from nearspan.features.impulses import without_impulses


class Texture(PictureFeature, name="texture"):
    shortest_side = 16
    has_views = True

    @classmethod
    def most_dims(cls, input_length: int) -> int:
        return MOST_DIMS

    def cleaned(self, grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return without_impulses(grey)

    def least_regulariser(self, samples: int, length: int) -> float:
        # Few samples would have their own directions whitened away, and those enrolled later would attract everyone:
        # on ten ORL subjects, impostors scored four standard deviations higher against a newcomer than the rest.
        return length / samples
