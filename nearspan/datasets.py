"""Synthetic faces, hands and knuckles, drawn from seeds. They show no real person.

`subject` fixes what stays the same between pictures, and `take` what does not: pose, light and noise.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

FACE_SIZE = (96, 112)
KNUCKLE_SIZE = (220, 110)
PHOTO_SIZE = (320, 240)
# Shapes are drawn this much larger, then reduced, to smooth their edges.
OVERSAMPLING = 2
_FACE, _KNUCKLE, _PHOTO, _HAND = range(4)
HAND_SIZE = (640, 640)
# From the index to the little finger of a right hand: its base's x and y, its length and its lean to the right.
_FINGERS = (254, 318, 222, -0.14), (310, 306, 246, -0.02), (363, 316, 228, 0.1), (410, 340, 178, 0.27)


def face(subject: int, take: int) -> Image.Image:
    """A grey face crop, 96×112."""
    return _photographed(_draw_face(subject), np.random.default_rng([_FACE, subject, take, 1]))


def knuckle(subject: int, take: int) -> Image.Image:
    """A grey knuckle region, 220×110."""
    return _photographed(_draw_knuckle(subject), np.random.default_rng([_KNUCKLE, subject, take, 1]))


def photo(subject: int, take: int) -> Image.Image:
    """A grey 320×240 scene with the subject's face somewhere in it."""
    chance = np.random.default_rng([_PHOTO, subject, take, 1])
    scene = Image.fromarray(_to_bytes(95 + 12 * _mottle(chance, PHOTO_SIZE, 80)))
    zoom = chance.uniform(1.2, 1.5)
    head = face(subject, take).resize((round(FACE_SIZE[0] * zoom), round(FACE_SIZE[1] * zoom)))
    mask = Image.new("L", head.size)
    ImageDraw.Draw(mask).rounded_rectangle((3, 3, head.width - 4, head.height - 4), head.width // 3, 255)
    left, top = (int(chance.integers(25, scene.size[axis] - head.size[axis] - 25)) for axis in (0, 1))
    scene.paste(head, (left, top), mask.filter(ImageFilter.GaussianBlur(2)))
    return scene


def hand(subject: int, take: int) -> Image.Image:
    """The back of a right hand in colour, 640×640."""
    chance = np.random.default_rng([_HAND, subject, take, 1])
    turn, shift = chance.uniform(-20, 20), tuple(chance.uniform(-15, 15, 2))
    posed = _draw_hand(subject).rotate(turn, Image.Resampling.BICUBIC, translate=shift, fillcolor=(225, 228, 232))
    return Image.fromarray(
        _to_bytes(np.asarray(posed) * chance.uniform(0.85, 1.05) + chance.normal(0, 2, (*HAND_SIZE, 1)))
    )


@lru_cache(maxsize=4)
def _draw_hand(subject: int) -> Image.Image:
    traits = np.random.default_rng([_HAND, subject])
    outline, marks, nails = Image.new("L", HAND_SIZE), Image.new("L", HAND_SIZE, 128), Image.new("L", HAND_SIZE)

    bones = Image.new("L", HAND_SIZE, 110)

    def limb(on: Image.Image, start: complex, end: complex, first: float, last: float) -> None:
        for at, radius in zip(np.linspace(start, end, 40), np.linspace(first, last, 40), strict=True):
            ImageDraw.Draw(on).circle((at.real, at.imag), radius, 255)

    ImageDraw.Draw(outline).polygon(
        [(228, 310), (310, 290), (434, 330), (420, 450), (392, 530), (262, 530), (226, 450)], 255
    )
    limb(outline, 326 + 520j, 326 + 660j, 66, 70)
    limb(outline, 280 + 490j, 186 + 410j, 48, 28)
    limb(outline, 186 + 410j, 130 + 330j, 28, 21)
    limb(nails, 136 + 342j, 128 + 330j, 11, 11)
    for x, y, length, lean in _FINGERS:
        base, along = complex(x, y), length * complex(np.sin(lean), -np.cos(lean))
        limb(outline, base, base + along, 26, 18)
        limb(bones, base + 12j, (x + 3 * 326) / 4 + 490j, 13, 2)
        limb(nails, base + 0.93 * along, base + 1.02 * along, 13, 13)
        for share, reach in (0.0, 0.13), (0.46, 0.11):
            for place in traits.uniform(-reach, reach, round(80 * reach)):
                first, last = np.sort(traits.uniform(-0.4, 0.4, 2))
                across = np.linspace(first - 0.6, last + 0.6, 7)
                bow = traits.uniform(-8, 8) * across - 50 * place * across**2 + traits.normal(0, 1, 7)
                line = base + (share + place + (bow + 20j * across) / length) * along
                ImageDraw.Draw(marks).line(
                    list(zip(line.real, line.imag, strict=True)), int(traits.uniform(102, 118)), 2
                )

    def blurred(layer: Image.Image, radius: float) -> NDArray[np.floating]:
        return np.asarray(layer.filter(ImageFilter.GaussianBlur(radius)), np.float32)[..., None] / 255

    mottle = 1 + 0.012 * _mottle(traits, HAND_SIZE, 5)[..., None]
    skin = np.array([222, 168, 138]) * traits.uniform(0.75, 1) * (0.3 + 0.7 * blurred(outline, 9)) * mottle
    skin = skin * 2 * blurred(marks, 0.8) + blurred(nails, 1) * (55, 60, 75) + 45 * (blurred(bones, 7) - 0.5)
    inside = blurred(outline, 1)
    return Image.fromarray(_to_bytes(inside * skin + (1 - inside) * (225, 228, 232)))


def _draw_face(subject: int) -> Image.Image:
    traits = np.random.default_rng([_FACE, subject])
    vary = traits.uniform
    skin, hair = vary(150, 205), vary(25, 90)
    canvas = Image.new("L", (FACE_SIZE[0] * OVERSAMPLING, FACE_SIZE[1] * OVERSAMPLING), 90)
    pen = ImageDraw.Draw(canvas)

    def oval(across: float, down: float, half_width: float, half_height: float, shade: float) -> None:
        x = FACE_SIZE[0] / 2 + across
        corners = (x - half_width, down - half_height, x + half_width, down + half_height)
        pen.ellipse([OVERSAMPLING * value for value in corners], fill=round(shade))

    jaw = vary(36, 44)
    oval(0, 40, jaw + vary(2, 6), vary(38, 44), hair)
    oval(0, 61, jaw, vary(47, 53), skin)
    oval(vary(-25, 25), 8, vary(20, 38), vary(8, 17), hair)
    eye_across, eye_down, eye_width, eye_height = vary(15, 20), vary(43, 50), vary(6, 8.5), vary(2.5, 4)
    brow_lift, brow_width, brow_height = vary(7, 11), vary(8, 12), vary(1.2, 3)
    nose_down, nose_width = eye_down + vary(19, 26), vary(4, 8)
    for side in (-1, 1):
        oval(side * eye_across, eye_down - 1, eye_width + 4, eye_height + 5, skin * 0.68)
        oval(side * eye_across, eye_down - brow_lift, brow_width, brow_height, hair)
        oval(side * eye_across, eye_down, eye_width, eye_height, skin * 0.95)
        oval(side * eye_across, eye_down, eye_height + 0.5, eye_height, 30)
        oval(side * nose_width * 0.7, nose_down, nose_width * 0.6, 2, skin * 0.5)
    oval(0, nose_down - 13, nose_width * 0.5, 11, skin * 1.12)
    mouth_down, mouth_width = nose_down + vary(12, 18), vary(10, 18)
    oval(0, mouth_down, mouth_width, vary(3, 5.5), skin * 0.65)
    oval(0, mouth_down, mouth_width, 1, skin * 0.3)
    for _ in range(traits.integers(3, 8)):
        oval(vary(-28, 28), vary(25, 95), 1.2, 1.2, skin * 0.6)
    smooth = np.asarray(canvas.filter(ImageFilter.GaussianBlur(1.5)).reduce(OVERSAMPLING))
    complexion = 1 + 0.05 * _mottle(traits, FACE_SIZE, 9) + 0.03 * _mottle(traits, FACE_SIZE, 4)
    return Image.fromarray(_to_bytes(smooth * complexion))


def _draw_knuckle(subject: int) -> Image.Image:
    traits = np.random.default_rng([_KNUCKLE, subject])
    width, height = KNUCKLE_SIZE
    across, down = np.arange(width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    shade = 165 - 30 * down**2 + 5 * _mottle(traits, KNUCKLE_SIZE, 7)
    # Creases run across the finger, and bow away from the middle of the joint.
    for place in traits.uniform(8, width - 8, 18):
        bow = (width / 2 - place) * traits.uniform(0.05, 0.3)
        wave = traits.uniform(1, 3) * np.sin(traits.uniform(2, 6) * down + traits.uniform(0, 6))
        path = place + bow * down**2 + traits.uniform(-9, 9) * down + wave
        fading = np.exp(-(((down - traits.uniform(-0.7, 0.7)) / traits.uniform(0.5, 1.3)) ** 2))
        shade -= traits.uniform(25, 55) * fading / (1 + ((across - path) / traits.uniform(1.2, 2.6)) ** 2)
    return Image.fromarray(_to_bytes(shade))


def _photographed(drawing: Image.Image, chance: np.random.Generator) -> Image.Image:
    width, height = drawing.size
    margin = 4
    padded = Image.fromarray(np.pad(np.asarray(drawing), margin, mode="edge"))
    turn, (right, down) = np.radians(chance.uniform(-1.5, 1.5)), chance.uniform(-1, 1, 2)
    pose = (1, turn, right - turn * padded.height / 2, -turn, 1, down + turn * padded.width / 2)
    posed = np.asarray(padded.transform(padded.size, Image.Transform.AFFINE, pose, Image.Resampling.BILINEAR))
    light = chance.uniform(0.85, 1.1) + chance.uniform(-0.12, 0.12) * np.linspace(-1, 1, width)
    noise = chance.normal(0, 2, (height, width))
    return Image.fromarray(_to_bytes(posed[margin:-margin, margin:-margin] * light + noise))


def _mottle(chance: np.random.Generator, size: tuple[int, int], grain: int) -> NDArray[np.float32]:
    """Smooth noise of about unit spread, with blotches `grain` pixels across."""
    coarse = chance.standard_normal((size[1] // grain + 1, size[0] // grain + 1), np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def _to_bytes(values: NDArray[np.floating]) -> NDArray[np.uint8]:
    return np.clip(values, 0, 255).astype(np.uint8)
