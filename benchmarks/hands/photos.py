"""The photos of 11k Hands, and changes to them. A subject is a person's number and a side: "0012 left"."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from benchmarks.harness.data import Sample
from nearspan.hands.hand import BASES, MIDDLES, Hand

FITTED_HANDS = 27  # The texture was chosen, and its prior fitted, on so many. The rest are held out.
Change = Callable[[Image.Image, Hand, np.random.Generator], Image.Image]


def person(subject: str) -> str:
    return subject.split()[0]


def part(samples: Sequence[Sample], held_out: bool) -> list[Sample]:
    fitted = {person(subject) for subject in sorted({sample.subject for sample in samples})[:FITTED_HANDS]}
    return [sample for sample in samples if (person(sample.subject) in fitted) != held_out]


def moved(photo: Image.Image, _: Hand, chance: np.random.Generator) -> Image.Image:
    """Off its white ground: at any angle, tilted, smaller, in other light, and before clutter."""
    side, mask = max(photo.size), photo.getchannel("B").point(lambda blue: 255 * (blue < 225))
    curves = 255 * chance.uniform(0.65, 0.9, (3, 1)) * np.linspace(0, 1, 256) ** chance.uniform(0.9, 1.5)
    hand = photo.point(curves.astype(int).ravel().tolist())
    hand.putalpha(mask)
    turn = np.exp(2j * np.pi * chance.random()) / chance.uniform(0.6, 0.9)
    corners = np.array([-1 - 1j, -1 + 1j, 1 + 1j, 1 - 1j]) + chance.uniform(-0.09, 0.09, (4, 2)) @ (1, 1j)
    corners = (corners * turn * side + complex(*photo.size)) / 2
    quad = np.column_stack([corners.real, corners.imag]).ravel().tolist()
    hand = hand.transform((side, side), Image.Transform.QUAD, quad, Image.Resampling.BILINEAR)
    scene = Image.fromarray(chance.integers(30, 220, (40, 40, 3), np.uint8)).resize(hand.size)
    scene.paste(hand, mask=hand)
    return scene


def blurred(photo: Image.Image, hand: Hand, _: np.random.Generator) -> Image.Image:
    """By 1% of a finger's length."""
    return photo.filter(ImageFilter.GaussianBlur(0.01 * hand.finger_length))


def plastered(photo: Image.Image, hand: Hand, _: np.random.Generator) -> Image.Image:
    """The same perforated plaster over the middle knuckles of two fingers, and a ring on a third."""
    pen = ImageDraw.Draw(photo := photo.copy())
    along = hand.finger_length * np.exp(1j * np.angle(hand.points[MIDDLES] - hand.points[BASES]))

    def band(finger: int, start: float, end: float, colour: str) -> None:
        corners = np.array([start - 0.14j, end - 0.14j, end + 0.14j, start + 0.14j])
        pen.polygon([(z.real, z.imag) for z in hand.points[MIDDLES[finger]] + along[finger] * corners], colour)

    band(2, -0.3, -0.2, "gold")
    for finger in 0, 1:
        band(finger, -0.15, 0.15, "burlywood")
        for hole in (np.linspace(-0.1, 0.1, 4) + 1j * np.linspace(-0.08, 0.08, 3)[:, None]).ravel():
            at = hand.points[MIDDLES[finger]] + along[finger] * hole
            pen.circle((at.real, at.imag), 0.012 * hand.finger_length, "sienna")
    return photo
