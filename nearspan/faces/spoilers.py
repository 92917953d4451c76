"""What a poor camera does to a kept region in RGB. Each spoiler draws its strength by chance, from mild to severe."""

import io

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter


def night(face: Image.Image, chance: Generator) -> Image.Image:
    small = shrunk(face.convert("L"), chance.uniform(0.4, 0.65)).filter(
        ImageFilter.GaussianBlur(chance.uniform(0.6, 1.2))
    )
    dark = grainy(chance.uniform(0.3, 0.55) * np.asarray(small) + 20, chance.uniform(4, 9), chance)
    return restored(compressed(dark, chance.uniform(25, 50)), face)


def blocky(face: Image.Image, chance: Generator) -> Image.Image:
    return restored(compressed(shrunk(face, chance.uniform(0.38, 0.6)), chance.uniform(6, 16)), face)


def blur(face: Image.Image, chance: Generator) -> Image.Image:
    return face.filter(ImageFilter.GaussianBlur(chance.uniform(2, 5.5)))


def smear(face: Image.Image, chance: Generator) -> Image.Image:
    """The head moved while the shutter was open."""
    import cv2

    path = np.zeros((25, 25), np.float32)
    reach = chance.uniform(5, 12) * np.exp(1j * chance.uniform(0, np.pi))
    start, end = ((round(12 + point.real), round(12 + point.imag)) for point in (reach, -reach))
    cv2.line(path, start, end, (1,))
    return Image.fromarray(cv2.filter2D(np.asarray(face), -1, path / path.sum()))


def noise(face: Image.Image, chance: Generator) -> Image.Image:
    return grainy(np.asarray(face), chance.uniform(15, 45), chance)


def shrunk(face: Image.Image, scale: float) -> Image.Image:
    return face.resize((round(face.width * scale), round(face.height * scale)), Image.Resampling.BOX)


def restored(spoiled: Image.Image, face: Image.Image) -> Image.Image:
    return spoiled.resize(face.size, Image.Resampling.BILINEAR).convert("RGB")


def compressed(face: Image.Image, quality: float) -> Image.Image:
    file = io.BytesIO()
    face.save(file, "JPEG", quality=round(quality))
    return Image.open(file)


def grainy(levels: ArrayLike, deviation: float, chance: Generator) -> Image.Image:
    return Image.fromarray(chance.normal(np.asarray(levels), deviation).clip(0, 255).astype(np.uint8))
