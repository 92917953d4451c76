"""What poor cameras, poor light and covers do to a face. Each takes a kept region: RGB, 160×160, with a level face.

Each draws its strength by chance, from mild to severe. Numbers are fitted on `FITTED`, and checked on `HELD_OUT`.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from nearspan.faces import NOMINAL_LANDMARKS
from nearspan.faces.spoilers import blocky, blur, compressed, grainy, night, noise, restored, shrunk, smear

Spoiler = Callable[[Image.Image, Generator], Image.Image]
HEAD = 45, 45, 205, 205  # The part of a news photo that is framed as the spoilers expect.
EYES = NOMINAL_LANDMARKS[:2]
NOSE_AND_MOUTH = np.array([(42, 86), (80, 78), (118, 86), (112, 123), (80, 141), (48, 123)])


def tiny(face: Image.Image, chance: Generator) -> Image.Image:
    return restored(shrunk(face, chance.uniform(0.11, 0.25)), face)


def high(face: Image.Image, chance: Generator) -> Image.Image:
    """As from a camera above a door: foreshortened, and narrower towards the chin."""
    taller, wider = chance.uniform(20, 50), chance.uniform(15, 40)
    corners = (0, -taller, -wider, 160 + taller, 160 + wider, 160 + taller, 160, -taller)
    tilted = face.transform(face.size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR, fillcolor="grey")
    return restored(compressed(shrunk(tilted, 0.6), 40), face)


def mask(face: Image.Image, chance: Generator) -> Image.Image:
    colour = chance.choice([(170, 200, 225), (230, 230, 230), (35, 35, 40)]) + chance.integers(-15, 15)
    face, corners = face.copy(), NOSE_AND_MOUTH + chance.integers(-3, 4, NOSE_AND_MOUTH.shape)
    ImageDraw.Draw(face).polygon(corners.ravel().tolist(), tuple(colour.tolist()))
    return face.filter(ImageFilter.GaussianBlur(0.5))


def sunglasses(face: Image.Image, chance: Generator) -> Image.Image:
    face, lens, shade = face.copy(), chance.uniform((13, 9), (18, 14)), int(chance.integers(5, 45))
    for eye in EYES:
        ImageDraw.Draw(face).rounded_rectangle((*(eye - lens), *(eye + lens)), 7, (shade,) * 3)
    return face.filter(ImageFilter.GaussianBlur(0.6))


def glare(face: Image.Image, chance: Generator) -> Image.Image:
    gain = chance.uniform(1.8, 3)
    return face.point(lambda level: min(level * gain, 255)).filter(ImageFilter.GaussianBlur(1))


def mosaic(face: Image.Image, chance: Generator) -> Image.Image:
    return shrunk(face, chance.uniform(0.14, 0.28)).resize(face.size, Image.Resampling.NEAREST)


def scarf(face: Image.Image, chance: Generator) -> Image.Image:
    face, top = face.copy(), int(chance.integers(88, 100))
    stripes = 90 + 50 * np.sin(np.add.outer(np.arange(160 - top), np.arange(160) / 3) / 2)
    face.paste(grainy(stripes[..., None] * (1.4, 0.6, 0.6), 8, chance), (0, top))
    return face


def dither(face: Image.Image, chance: Generator) -> Image.Image:
    """A badge from a printer that has only black."""
    dots = shrunk(face, chance.uniform(0.6, 1)).convert("1").convert("L")
    return restored(dots, face).filter(ImageFilter.GaussianBlur(1))


def banded(face: Image.Image, chance: Generator) -> Image.Image:
    """Few levels, as a video codec leaves in the dark."""
    soft = face.convert("L").filter(ImageFilter.GaussianBlur(chance.uniform(1, 2)))
    return ImageOps.posterize(soft, 3).convert("RGB")


def soft(crop: Image.Image, chance: Generator) -> Image.Image:
    """`blur`, for a crop of any size."""
    return crop.filter(ImageFilter.GaussianBlur(crop.width * chance.uniform(0.016, 0.045)))


def backdrop(wall: Image.Image) -> Spoiler:
    """For a crop of the whole head, which it stands before this wall."""

    def backdrop(crop: Image.Image, _: Generator) -> Image.Image:
        head = Image.new("L", crop.size)
        ImageDraw.Draw(head).ellipse((crop.width / 12, 0, 11 * crop.width / 12, crop.height), 255)
        return Image.composite(crop, small.resize(crop.size), head)

    small = wall.reduce(4)
    return backdrop


FITTED: tuple[Spoiler, ...] = night, blocky, blur, smear, tiny, high, mask, sunglasses, noise
HELD_OUT: tuple[Spoiler, ...] = glare, mosaic, scarf, dither, banded
