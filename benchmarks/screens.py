"""Simulated screens: a picture drawn on a device, with a bezel, glare and moiré, before a real scene.

They are drawings. How real screens fare has not been measured.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from nearspan.core.domain import Box


def on_screen(photo: Image.Image, face: Box, scene: Image.Image, bezel: bool, rng: np.random.Generator) -> Image.Image:
    """With a `bezel` it is a phone or a tablet in the scene. Without, a screen that fills the camera's view."""
    if not bezel:
        return _displayed(photo.rotate(rng.uniform(-2, 2), Image.Resampling.BILINEAR), rng)
    x, y, half = face.x + face.width / 2, face.y + face.height / 2, face.height * rng.uniform(0.8, 1.1)
    shown = photo.crop((max(x - 0.75 * half, 0), max(y - half, 0), x + 0.75 * half, min(y + half, photo.height)))
    side = round(scene.height * rng.uniform(0.65, 0.85))
    device = ImageOps.expand(_displayed(ImageOps.contain(shown, (side, side)), rng), round(side / 25), (14, 14, 16))
    outline = Image.new("L", device.size)
    ImageDraw.Draw(outline).rounded_rectangle((0, 0, *device.size), side / 20, 255)
    device.putalpha(outline)
    device, held = device.rotate(rng.uniform(-8, 8), Image.Resampling.BILINEAR, expand=True), scene.copy()
    held.paste(device, ((scene.width - device.width) // 2, (scene.height - device.height) // 2), device)
    return held


def _displayed(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """As a camera sees a display: softer and bluer, with its grid beating against the sensor's, and a lamp in it."""
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.7)), np.float32)
    down, across = np.indices(pixels.shape[:2], np.float32)[..., None]
    angle, period, strength = rng.uniform(0, np.pi), rng.uniform(4, 14), rng.uniform(0.01, 0.06)
    waves = (across * np.cos(angle) + down * np.sin(angle) + 2e-4 * across * down) / period + np.arange(3) / 6
    x, y = rng.uniform(0, 1, 2) * picture.size
    glare = rng.uniform(20, 80) * np.exp(-((across - x) ** 2 + (down - y) ** 2) / (0.3 * picture.height) ** 2)
    lit = (12 + pixels * (0.88, 0.92, 1)) * (1 + strength * np.sin(2 * np.pi * waves)) + glare
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))
