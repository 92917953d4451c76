"""Which way the lines of a picture run, place by place, with their contrast divided out: knuckles, palms, strokes."""

import math
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np

from nearspan.arrays import Floats, Inputs, Ints, unit
from nearspan.features.covers import CoverFiller
from nearspan.features.feature import Framing, Prior
from nearspan.features.filters import gabor_matrix
from nearspan.features.texture import Texture
from nearspan.recipes import Preset

ORIENTATIONS = 6
SLANTS = ORIENTATIONS // 2 + 1  # from upright to level; the other orientations are their mirror images
WINDOW = 0.56  # a filter's sigma, in wavelengths
POOLING = 0.44  # a cell's sigma, in cells
DRIFT = 0.32  # cells by which two pictures are still out of line at their best view
DARKEST_CONTRAST = 1e-3
PHASES = 0, np.pi / 2


@dataclass(frozen=True)
class Layout:
    """Lengths in pixels, for a picture of `area`. They scale with any other size."""

    area: int
    wavelengths: tuple[float, ...]
    cell: float
    shifts_down: tuple[float, ...]
    shifts_across: tuple[float, ...]
    prior: Prior
    harmonics: tuple[float, ...] = (
        1,
        1,
        1,
    )  # how much each harmonic of a place's energies over the orientations counts
    quiet: float = 0.1  # of the picture's mean contrast: flatter places count for less
    staggered: bool = False  # whether only every second shift is tried, as on a chessboard


# Chosen on the PolyU knuckles, first visit against second. Regions slip along the finger by up to a fifth of their
# width, and reaching that far halves the errors; so does the third wavelength, which costs no room once the last
# harmonic is dropped. A projection from fewer samples spans too little of later fingers.
KNUCKLE_PRESET = Preset(
    (110, 55),
    "mnsmc_ratio",
    "rrc",
    pca_dims=300,
    dims=200,
    neighbors=10,
    ridge=0.3,
    centre=True,
    regulariser=0.5,
    fewest_samples=150,
)
KNUCKLE_LAYOUT = Layout(
    area=110 * 55,
    wavelengths=(3.5, 6, 10),
    cell=8,
    shifts_down=(0, -4.5, 4.5, -9, 9),
    shifts_across=(0, -4, 4, -8, 8, -12, 12, -16, 16, -20, 20),
    prior=Prior(mean=0.85, spread=0.09, size_offset=0.05, most_rise=0.0, tail=0.7),
    harmonics=(1, 1.5),
    quiet=0.3,
    staggered=True,
)
IMAGE_LAYOUT = Layout(48 * 48, (5, 10), 6, (0, -3, 3), (0, -3, 3), Prior(mean=0.85, spread=0.15, tail=0.7))
SHORTEST_WAVELENGTH = 3.0


class OrientedTexture(Texture):
    """Gabor energy, pooled on a grid of cells. A probe's views shift the grid."""

    layout: ClassVar[Layout] = IMAGE_LAYOUT
    shortlist = 8

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        layout, (width, height) = self.layout, self.size
        self.scale = scale = math.sqrt(width * height / layout.area)
        stretch = max(scale, SHORTEST_WAVELENGTH / layout.wavelengths[0])
        cell = layout.cell * scale
        stride = max(round(cell / 2), 1)
        ys, xs = (np.arange(0, size, stride, dtype=float) for size in (height, width))
        down, across = [], []
        for wavelength, turn in product(layout.wavelengths, np.arange(SLANTS) * np.pi / ORIENTATIONS):
            sigma, frequency = WINDOW * wavelength * stretch, 2 * np.pi / (wavelength * stretch)
            down.append(np.vstack([gabor_matrix(height, ys, sigma, frequency * np.sin(turn), p) for p in PHASES]))
            across.extend(gabor_matrix(width, xs, sigma, frequency * np.cos(turn), p) for p in PHASES)
        self._down, self._across = np.array(down)[:, None], np.vstack(across).T.copy()
        self._harmonics = _harmonics(layout.harmonics)
        self._pool_down = _pooling(height, cell, stride, scale * np.array(layout.shifts_down))
        self._pool_across = _pooling(width, cell, stride, scale * np.array(layout.shifts_across))
        self._views, self.coarse_views = _views(layout)
        self.prior = layout.prior

    def samples(self, inputs: Inputs) -> Floats:
        return (self._pool_down[0] @ self._energy(inputs) @ self._pool_across[0].T).reshape(len(inputs), 1, 1, -1)

    def probes(self, inputs: Inputs) -> Floats:
        down, across, energy = self._pool_down, self._pool_across, self._energy(inputs)
        pooled = down.reshape(-1, down.shape[2]) @ energy
        pooled = pooled.reshape(len(inputs), -1, across.shape[2]) @ across.reshape(-1, across.shape[2]).T
        pooled = pooled.reshape(len(inputs), -1, *down.shape[:2], *across.shape[:2]).transpose(0, 2, 4, 1, 3, 5)
        return pooled[:, self._views[0], self._views[1]].reshape(len(inputs), len(self._views[0]), 1, -1)

    def drifts(self, features: Floats) -> Floats:
        grid = features.reshape(len(features), -1, self._pool_down.shape[1], self._pool_across.shape[1])
        return DRIFT * np.concatenate(np.gradient(grid, axis=(2, 3))).reshape(-1, *features.shape[1:])

    def _images(self, inputs: Inputs) -> Floats:
        images = inputs.astype(np.float32)
        return images - images.mean((1, 2), keepdims=True)

    def _energy(self, inputs: Inputs) -> Floats:
        """(n, channels, rows, columns): how the contrast at a place and wavelength is shared among the orientations."""
        images = self._images(inputs)
        (n, height, width), filters = images.shape, len(self._down)
        rows = (images.reshape(-1, width) @ self._across).reshape(n, height, filters, 2, -1)
        # A complex filter is four real products, by its phases across and down. Its mirror image has the same four.
        parts = (self._down @ rows.transpose(0, 2, 3, 1, 4)).reshape(
            n, -1, SLANTS, 4, self._down.shape[2] // 2 * rows.shape[4]
        )
        even = np.einsum("...ij,...ij->...j", parts, parts)
        odd = 2 * (parts[:, :, 1:-1, 1] * parts[:, :, 1:-1, 2] - parts[:, :, 1:-1, 0] * parts[:, :, 1:-1, 3])
        power = np.concatenate([even, (even[:, :, 1:-1] - odd)[:, :, ::-1]], axis=2)
        power[:, :, 1 : SLANTS - 1] += odd
        contrast = np.sqrt(power.sum(2, keepdims=True) / ORIENTATIONS)
        contrast += self.layout.quiet * contrast.mean(3, keepdims=True) + DARKEST_CONTRAST
        energy = self._harmonics @ np.sqrt(np.abs(power, out=power), out=power)
        energy /= contrast
        return energy.reshape(n, -1, self._down.shape[2] // 2, rows.shape[4])


class KnuckleTexture(OrientedTexture):
    layout = KNUCKLE_LAYOUT

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        self._covers = CoverFiller(*self.size, self.scale)

    def _images(self, inputs: Inputs) -> Floats:
        images = super()._images(inputs)
        self._covers.fill(images)
        return images


def _harmonics(weights: tuple[float, ...]) -> Floats:
    """(any, ORIENTATIONS): the Fourier basis over the orientations, weighted and without the constant."""
    turns = 2 * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
    waves = [(weight, np.cos(k * turns - phase)) for k, weight in enumerate(weights, 1) for phase in PHASES]
    return np.array([weight * unit(wave) for weight, wave in waves if wave @ wave > 1], np.float32)


def _views(layout: Layout) -> tuple[tuple[Ints, Ints], int]:
    """Each view's shift down and across, as places in the layout's, and how many of the first are coarse.

    Every second view finds the right subjects; the others only sharpen their scores.
    """
    down, across = (np.rint(np.array(shifts) / shifts[2]) for shifts in (layout.shifts_down, layout.shifts_across))
    chessboard = (down[:, None] + across) % 2 == 0
    tried = chessboard if layout.staggered else np.ones_like(chessboard)
    coarse = chessboard & (across % 2 == 0) if layout.staggered else chessboard
    places = np.concatenate([np.argwhere(coarse), np.argwhere(tried & ~coarse)])
    return (places[:, 0], places[:, 1]), int(coarse.sum())


def _pooling(size: int, cell: float, stride: int, shifts: Floats) -> Floats:
    """(shifts, cells, strided pixels): Gaussian cells, centred on a line of `size` pixels."""
    count = max(int(size / cell - 0.25), 2)
    cells = (np.arange(count) - (count - 1) / 2) * cell + (size - 1) / 2
    kept = math.ceil(size / stride)
    return np.stack([gabor_matrix(kept, (cells + shift) / stride, POOLING * cell / stride) for shift in shifts])
