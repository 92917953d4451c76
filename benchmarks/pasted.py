"""Face crops pasted into larger pictures, anywhere, at any size and leaning, as a kiosk's camera would see them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

SCENE_SIZE = (640, 480)
SCALES = (0.7, 3.0)
MOST_ROLL = 15.0
BACKDROP_GRAINS = ((4, 45.0), (16, 20.0), (64, 8.0))
"""Layers of the backdrop: patches across its width, and their spread in grey levels."""


def backdrop(rng: np.random.Generator) -> Image.Image:
    """A cloudy grey picture, different each time, so that it tells nothing about who is in front of it."""
    levels = np.full(SCENE_SIZE[::-1], rng.uniform(80, 170))
    for patches, spread in BACKDROP_GRAINS:
        layer = Image.fromarray(rng.normal(0, spread, (patches * 3 // 4, patches)).astype(np.float32))
        levels += np.asarray(layer.resize(SCENE_SIZE, Image.Resampling.BICUBIC))
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def paste(crop: Image.Image, rng: np.random.Generator) -> Image.Image:
    """One scene that holds the whole of `crop`."""
    scale, roll = rng.uniform(*SCALES), rng.uniform(-MOST_ROLL, MOST_ROLL)
    size = round(crop.width * scale), round(crop.height * scale)
    face = crop.convert("LA").resize(size, Image.Resampling.BICUBIC).rotate(roll, Image.Resampling.BICUBIC, expand=True)
    scene = backdrop(rng)
    left, top = (int(rng.integers(room + 1)) for room in (scene.width - face.width, scene.height - face.height))
    scene.paste(face.convert("L"), (left, top), face.getchannel("A"))
    return scene


def pasted_faces(folder: Path, seed: int = 0) -> Iterator[tuple[Path, Image.Image]]:
    """Each picture of a set with one folder per subject, such as ORL, and its scene."""
    rng = np.random.default_rng(seed)
    for path in sorted(folder.glob("*/*")):
        with Image.open(path) as crop:
            yield path, paste(crop, rng)
