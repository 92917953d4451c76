"""Which way the lines of a picture run, place by place, with their contrast divided out: knuckles, palms, strokes."""

import math
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np

from nearspan.arrays import Floats, Inputs
from nearspan.features.feature import Framing, Prior
from nearspan.features.filters import gabor_matrix
from nearspan.features.texture import Texture
from nearspan.recipes import Preset

ORIENTATIONS = 6
WINDOW = 0.56  # a filter's sigma, in wavelengths
POOLING = 0.44  # a cell's sigma, in cells
QUIET = 0.1  # of the picture's mean contrast: flatter places count for less
DRIFT = 0.32  # cells by which two pictures are still out of line at their best view
DARKEST_CONTRAST = 1e-3


@dataclass(frozen=True)
class Layout:
    """Lengths in pixels, for a picture of `area`. They scale with any other size."""

    area: int
    wavelengths: tuple[float, ...]
    cell: float
    shifts_down: tuple[float, ...]
    shifts_across: tuple[float, ...]
    prior: Prior


# Chosen on the PolyU knuckles, first visit against second. Regions slip along the finger by up to a fifth of their
# width, and reaching that far halves the errors. A projection from fewer samples spans too little of later fingers.
KNUCKLE_PRESET = Preset(
    (110, 55), "mnsmc_ratio", "lrc", pca_dims=360, dims=200, neighbors=10, centre=True, fewest_samples=150
)
KNUCKLE_LAYOUT = Layout(
    area=110 * 55,
    wavelengths=(5, 10),
    cell=8,
    shifts_down=(0, -6, 6),
    shifts_across=(0, -5, 5, -10, 10, -15, 15, -20, 20),
    prior=Prior(mean=0.85, spread=0.09, size_offset=0.05, most_rise=0.0, tail=0.7),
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
        scale = math.sqrt(width * height / layout.area)
        stretch = max(scale, SHORTEST_WAVELENGTH / layout.wavelengths[0])
        cell = layout.cell * scale
        stride = max(round(cell / 2), 1)
        ys, xs = (np.arange(0, size, stride, dtype=float) for size in (height, width))
        down, across = [], []
        for wavelength, turn in product(layout.wavelengths, np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS):
            sigma, frequency = WINDOW * wavelength * stretch, 2 * np.pi / (wavelength * stretch)
            cosine, sine = (gabor_matrix(height, ys, sigma, frequency * np.sin(turn), p) for p in (0, np.pi / 2))
            down.append(np.stack([np.vstack([cosine, sine]), np.vstack([-sine, cosine])], 2).reshape(-1, 2 * height))
            across.append([gabor_matrix(width, xs, sigma, frequency * np.cos(turn), p).T for p in (0, np.pi / 2)])
        # A complex product in real arithmetic: for each filter, a picture's row becomes a real and an imaginary one.
        self._down, self._across = np.array(down), np.array(across).transpose(2, 1, 0, 3).reshape(width, -1)
        self._pool_down = _pooling(height, cell, stride, scale * np.array(layout.shifts_down))
        self._pool_across = _pooling(width, cell, stride, scale * np.array(layout.shifts_across))
        # Every second shift, as on a chessboard, finds the right subjects; the others only sharpen their scores.
        steps = [np.rint(np.array(shifts) / shifts[2]) for shifts in (layout.shifts_down, layout.shifts_across)]
        is_coarse = (steps[0][:, None] + steps[1]) % 2 == 0
        self._views = np.divmod(np.argsort(~is_coarse.ravel(), kind="stable"), len(layout.shifts_across))
        self.coarse_views, self.prior = int(is_coarse.sum()), layout.prior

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

    def _energy(self, inputs: Inputs) -> Floats:
        """(n, filters, rows, columns): each orientation's share of the contrast at its place and wavelength."""
        images = inputs.astype(np.float32)
        images -= images.mean((1, 2), keepdims=True)
        n, filters = len(images), len(self._down)
        rows = (images.reshape(-1, images.shape[2]) @ self._across).reshape(n, 2 * images.shape[1], filters, -1)
        parts = self._down @ rows.swapaxes(1, 2)
        parts = np.square(parts, out=parts).reshape(n, -1, ORIENTATIONS, 2, parts[0, 0].size // 2)
        power = parts[:, :, :, 0] + parts[:, :, :, 1]
        contrast = np.sqrt(power.sum(2, keepdims=True) / ORIENTATIONS)
        contrast += QUIET * contrast.mean(3, keepdims=True) + DARKEST_CONTRAST
        energy = np.sqrt(power, out=power)
        energy -= energy.sum(2, keepdims=True) / ORIENTATIONS
        energy /= contrast
        return energy.reshape(n, filters, -1, rows.shape[3])


class KnuckleTexture(OrientedTexture):
    layout = KNUCKLE_LAYOUT


def _pooling(size: int, cell: float, stride: int, shifts: Floats) -> Floats:
    """(shifts, cells, strided pixels): Gaussian cells, centred on a line of `size` pixels."""
    count = max(int(size / cell - 0.25), 2)
    cells = (np.arange(count) - (count - 1) / 2) * cell + (size - 1) / 2
    kept = math.ceil(size / stride)
    return np.stack([gabor_matrix(kept, (cells + shift) / stride, POOLING * cell / stride) for shift in shifts])
