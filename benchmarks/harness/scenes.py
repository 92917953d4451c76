"""Photos made from the public sets: a kiosk's frames, and a phone's large pictures."""

import numpy as np
from PIL import Image

from benchmarks.harness.data import FIRST_HALF, Sample, Sets, Split, split
from benchmarks.pasted import pasted_faces

LARGE_SIZE = (4000, 3000)
SENSOR_NOISE = 3.0


def pasted_orl(sets: Sets) -> Split:
    scenes = pasted_faces(sets.folder / "orl")
    samples = [Sample(path.parent.name, path.name, b"").showing(scene, ".jpg") for path, scene in scenes]
    return split("Pasted ORL faces", "face", samples, FIRST_HALF)


def twelve_megapixels(sets: Sets, photo: Sample, side: int) -> Sample:
    return in_landscape(sets, photo, LARGE_SIZE, side, (900, 400))


def in_landscape(sets: Sets, photo: Sample, size: tuple[int, int], side: int, corner: tuple[int, int]) -> Sample:
    """A JPEG of a landscape with `photo` in it, `side` pixels wide. Noise makes it as costly as a camera's."""
    scene = sets.landscape().resize(size, Image.Resampling.BICUBIC)
    inset = photo.picture()
    scene.paste(inset.resize((side, side * inset.height // inset.width), Image.Resampling.BICUBIC), corner)
    noise = SENSOR_NOISE * np.random.default_rng(0).standard_normal((*size[::-1], 1), np.float32)
    return photo.showing(Image.fromarray((np.asarray(scene) + noise).clip(0, 255).astype(np.uint8)), ".jpg")
