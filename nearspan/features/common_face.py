"""What the textures of all faces have in common, found on drawn ones so that it needs no data and no gallery."""

import numpy as np
from PIL import Image

from nearspan import datasets
from nearspan.core.arrays import Floats, Inputs, unit
from nearspan.core.recipe import Size

PEOPLE, FRAMINGS = range(10_000, 10_024), 6
DIRECTIONS = 16  # of each block


def drawn_faces(size: Size) -> Inputs:
    """Each framed in several ways, from the inner face alone to the whole head, since callers' crops differ so."""
    chance, whole, pictures = np.random.default_rng(0), np.array(datasets.FACE_SIZE), []
    for person in PEOPLE:
        face = datasets.face(person, 0)
        for _ in range(FRAMINGS):
            reach, middle = chance.uniform(0.25, 0.65) * whole, whole / 2 + chance.uniform(-12, 12, 2)
            box = (*(middle - reach), *(middle + reach))
            framed = face.transform(face.size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, fillcolor=90)
            pictures.append(np.asarray(framed.resize(size, Image.Resampling.BOX)))
    return np.array(pictures)


def common_directions(features: Floats) -> Floats:
    """(blocks, DIRECTIONS, length): those that hold most of the energy of features (n, blocks, length)."""
    x = unit(features).swapaxes(0, 1)
    return unit(np.linalg.eigh(x @ x.mT)[1][..., -DIRECTIONS:].mT @ x)
