"""What poor cameras, poor light and covers do to a face. Each takes a kept region: RGB, 160×160, with a level face.

Each draws its strength by chance, from mild to severe. Numbers are fitted on `FITTED`, and checked on `HELD_OUT`.
"""

import io
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from nearspan.faces import NOMINAL_LANDMARKS

Spoiler = Callable[[Image.Image, Generator], Image.Image]
EYES = NOMINAL_LANDMARKS[:2]
NOSE_AND_MOUTH = np.array([(42, 86), (80, 78), (118, 86), (112, 123), (80, 141), (48, 123)])


def night(face: Image.Image, chance: Generator) -> Image.Image:
    small = _shrunk(face.convert("L"), chance.uniform(0.4, 0.65)).filter(
        ImageFilter.GaussianBlur(chance.uniform(0.6, 1.2))
    )
    dark = _grainy(chance.uniform(0.3, 0.55) * np.asarray(small) + 20, chance.uniform(4, 9), chance)
    return _restored(_compressed(dark, chance.uniform(25, 50)), face)


def blocky(face: Image.Image, chance: Generator) -> Image.Image:
    return _restored(_compressed(_shrunk(face, chance.uniform(0.38, 0.6)), chance.uniform(6, 16)), face)


def blur(face: Image.Image, chance: Generator) -> Image.Image:
    return face.filter(ImageFilter.GaussianBlur(chance.uniform(2, 5.5)))


def smear(face: Image.Image, chance: Generator) -> Image.Image:
    """The head moved while the shutter was open."""
    path = np.zeros((25, 25), np.float32)
    reach = chance.uniform(5, 12) * np.exp(1j * chance.uniform(0, np.pi))
    cv2.line(path, *((round(12 + end.real), round(12 + end.imag)) for end in (reach, -reach)), (1,))
    return Image.fromarray(cv2.filter2D(np.asarray(face), -1, path / path.sum()))


def tiny(face: Image.Image, chance: Generator) -> Image.Image:
    return _restored(_shrunk(face, chance.uniform(0.11, 0.25)), face)


def high(face: Image.Image, chance: Generator) -> Image.Image:
    """As from a camera above a door: foreshortened, and narrower towards the chin."""
    taller, wider = chance.uniform(20, 50), chance.uniform(15, 40)
    corners = (0, -taller, -wider, 160 + taller, 160 + wider, 160 + taller, 160, -taller)
    tilted = face.transform(face.size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR, fillcolor="grey")
    return _restored(_compressed(_shrunk(tilted, 0.6), 40), face)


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


def noise(face: Image.Image, chance: Generator) -> Image.Image:
    return _grainy(np.asarray(face), chance.uniform(15, 45), chance)


def glare(face: Image.Image, chance: Generator) -> Image.Image:
    gain = chance.uniform(1.8, 3)
    return face.point(lambda level: min(level * gain, 255)).filter(ImageFilter.GaussianBlur(1))


def mosaic(face: Image.Image, chance: Generator) -> Image.Image:
    return _shrunk(face, chance.uniform(0.14, 0.28)).resize(face.size, Image.Resampling.NEAREST)


def scarf(face: Image.Image, chance: Generator) -> Image.Image:
    face, top = face.copy(), int(chance.integers(88, 100))
    stripes = 90 + 50 * np.sin(np.add.outer(np.arange(160 - top), np.arange(160) / 3) / 2)
    face.paste(_grainy(stripes[..., None] * (1.4, 0.6, 0.6), 8, chance), (0, top))
    return face


def dither(face: Image.Image, chance: Generator) -> Image.Image:
    """A badge from a printer that has only black."""
    dots = _shrunk(face, chance.uniform(0.6, 1)).convert("1").convert("L")
    return _restored(dots, face).filter(ImageFilter.GaussianBlur(1))


def banded(face: Image.Image, chance: Generator) -> Image.Image:
    """Few levels, as a video codec leaves in the dark."""
    soft = face.convert("L").filter(ImageFilter.GaussianBlur(chance.uniform(1, 2)))
    return ImageOps.posterize(soft, 3).convert("RGB")


FITTED: tuple[Spoiler, ...] = night, blocky, blur, smear, tiny, high, mask, sunglasses, noise
HELD_OUT: tuple[Spoiler, ...] = glare, mosaic, scarf, dither, banded


def _shrunk(face: Image.Image, scale: float) -> Image.Image:
    return face.resize((round(face.width * scale), round(face.height * scale)), Image.Resampling.BOX)


def _restored(spoiled: Image.Image, face: Image.Image) -> Image.Image:
    return spoiled.resize(face.size, Image.Resampling.BILINEAR).convert("RGB")


def _compressed(face: Image.Image, quality: float) -> Image.Image:
    file = io.BytesIO()
    face.save(file, "JPEG", quality=round(quality))
    return Image.open(file)


def _grainy(levels: np.ndarray, deviation: float, chance: Generator) -> Image.Image:
    return Image.fromarray(chance.normal(levels, deviation).clip(0, 255).astype(np.uint8))
