"""What happens to pictures outside a laboratory."""

from collections.abc import Callable, Iterable

import numpy as np
from PIL import Image

from benchmarks.harness.data import Sample
from nearspan.evaluation.protocols import salt_and_pepper

Spoil = Callable[[Image.Image, np.random.Generator], Image.Image]
COVERED_SHARE = 1 / 3
DARK = 25
SENSOR_NOISE = 2.0


def spoil(samples: Iterable[Sample], how: Spoil) -> list[Sample]:
    rng = np.random.default_rng(0)
    return [sample.showing(how(sample.picture().convert("L"), rng)) for sample in samples]


def band(top: float) -> Spoil:
    """A dark band across a third of the picture, from the share `top` of its height down."""

    def cover(picture: Image.Image, _: np.random.Generator) -> Image.Image:
        picture.paste(
            DARK, (0, round(top * picture.height), picture.width, round((top + COVERED_SHARE) * picture.height))
        )
        return picture

    return cover


def plaster(picture: Image.Image, _: np.random.Generator) -> Image.Image:
    """A plain strip over the left third."""
    picture.paste(DARK, (0, 0, round(COVERED_SHARE * picture.width), picture.height))
    return picture


def block(source: Image.Image) -> Spoil:
    """Another picture over a third of this one, anywhere."""

    def cover(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
        width, height = (round(side * COVERED_SHARE**0.5) for side in picture.size)
        left, top = rng.integers((picture.width - width + 1, picture.height - height + 1)).tolist()
        picture.paste(source.resize((width, height)), (left, top))
        return picture

    return cover


def shrunk(picture: Image.Image, _: np.random.Generator) -> Image.Image:
    return picture.resize((32, 32), Image.Resampling.BILINEAR)


def speckled(density: float) -> Spoil:
    return lambda picture, rng: Image.fromarray(salt_and_pepper(np.asarray(picture), density, int(rng.integers(2**31))))


def shifted(share: float) -> Spoil:
    """A crop that is off by `share` of each side, in one of the four diagonal directions."""
    return lambda picture, rng: _moved(picture, *(share * rng.choice([-1, 1], 2) * picture.size))


def next_frame(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """The same scene a moment later: moved by under a pixel, with a little flicker and the sensor's noise."""
    pixels = np.asarray(_moved(picture, *rng.uniform(-0.5, 0.5, 2))) * rng.uniform(0.98, 1.02)
    return Image.fromarray((pixels + rng.normal(0, SENSOR_NOISE, pixels.shape)).clip(0, 255).astype(np.uint8))


def burst(samples: Iterable[Sample], frames: int) -> list[Sample]:
    copies = [sample._replace(name=f"{frame}-{sample.name}") for sample in samples for frame in range(frames)]
    return spoil(copies, next_frame)


def _moved(picture: Image.Image, right: float, down: float) -> Image.Image:
    """What comes into view repeats the edge, since the sets hold nothing beyond their crops."""
    margin = int(max(abs(right), abs(down))) + 2
    padded = Image.fromarray(np.pad(np.asarray(picture), margin, mode="edge"))
    pose = (1, 0, margin + right, 0, 1, margin + down)
    return padded.transform(picture.size, Image.Transform.AFFINE, pose, Image.Resampling.BILINEAR)
