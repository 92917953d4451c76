"""A bank of spoiled faces, which shows where an encoder sends the faces that it cannot read.

They all match each other there, whoever they show. The faces are drawn, so the bank needs no data.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from nearspan import datasets
from nearspan.faces.face import Face
from nearspan.faces.registration import register
from nearspan.faces.spoilers import blocky, blur, night, noise, smear

SUBJECTS = 8
SPOILERS = night, blocky, blur, smear, noise
SKIN = 1.0, 0.77, 0.65
DRAWN_FACE = Face(48, 58.5, 97)  # where `datasets.face` has it


def sharp_regions(subjects: int = SUBJECTS) -> list[NDArray[np.uint8]]:
    """Drawn faces as kept regions, in grey, with their landmarks at the nominal places."""
    return [register(datasets.face(subject, 0), DRAWN_FACE, quick=True) for subject in range(subjects)]


def spoiled_regions() -> list[NDArray[np.uint8]]:
    chance = np.random.default_rng(0)
    # Drawings are sharper and harsher than any photo.
    soft = (Image.fromarray(region).filter(ImageFilter.GaussianBlur(2)) for region in sharp_regions())
    faces = [Image.fromarray(np.multiply.outer(0.7 * np.asarray(face) + 35, SKIN).astype(np.uint8)) for face in soft]
    return [np.asarray(spoil(face, chance)) for spoil in SPOILERS for face in faces]
