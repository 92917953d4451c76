"""Which way the lines of a picture run, place by place, with their contrast divided out: knuckles, palms, strokes."""

import numpy as np

from app.core.arrays import Floats, Inputs
from app.core.descriptor import Descriptor, Preset, Prior
from app.core.filters import gabor_matrix

KNUCKLE_PRESET = Preset((110, 55), "mnsmc_ratio", "lrc", pca_dims=400, dims=200, neighbors=10)

WAVELENGTHS = (5.0, 10.0)
ORIENTATIONS = 6
WINDOW = 0.45  # a filter's sigma, in wavelengths
STRIDE = 2
CELL = 5
POOLING = 2.5
SHIFTS = (0, -2, 2, -4, 4)
QUIET = 0.1


class OrientedTexture(Descriptor):
    """Gabor energy, pooled on a grid of cells. A probe's views shift the grid."""

    coarse_views = 25
    prior = Prior(mean=0.7, spread=0.08, crowding=0.06, most_rise=0.1)

    def __init__(self, width: int, height: int) -> None:
        ys, xs = (np.arange(0, size, STRIDE, dtype=float) for size in (height, width))
        turns = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
        down, across = [], []
        for wavelength in WAVELENGTHS:
            sigma, frequency = WINDOW * wavelength, 2 * np.pi / wavelength
            for turn in turns:
                c, s = (gabor_matrix(height, ys, sigma, frequency * np.sin(turn), p) for p in (0, np.pi / 2))
                down.append(np.block([[c, -s], [s, c]]))
                across.append([gabor_matrix(width, xs, sigma, frequency * np.cos(turn), p).T for p in (0, np.pi / 2)])
        self._down, self._across = np.array(down), np.array(across)
        self._pool_down, self._pool_across = self._pooling(height), self._pooling(width)

    @staticmethod
    def _pooling(size: int) -> Floats:
        cells = np.arange(CELL, size - CELL + 1, CELL) if size >= 4 * CELL else np.linspace(0, size - 1, 4)
        kept = -(-size // STRIDE)
        return np.stack([gabor_matrix(kept, (cells + shift) / STRIDE, POOLING / STRIDE) for shift in SHIFTS])

    def _energy(self, inputs: Inputs) -> Floats:
        images = inputs.astype(np.float32)
        images -= images.mean((1, 2), keepdims=True)
        half = images[:, None, None] @ self._across
        parts = self._down @ half.reshape(len(images), len(self._down), -1, half.shape[-1])
        parts = parts.reshape(len(images), len(WAVELENGTHS), ORIENTATIONS, 2, -1, half.shape[-1]) ** 2
        power = parts[:, :, :, 0] + parts[:, :, :, 1]
        contrast = np.sqrt(power.mean(2, keepdims=True))
        relative = np.sqrt(power) / (contrast + QUIET * contrast.mean((3, 4), keepdims=True) + 1e-3)
        return (relative - relative.mean(2, keepdims=True)).reshape(len(images), -1, *power.shape[-2:])

    def samples(self, inputs: Inputs) -> Floats:
        return (self._pool_down[0] @ self._energy(inputs) @ self._pool_across[0].T).reshape(len(inputs), 1, 1, -1)

    def probes(self, inputs: Inputs) -> Floats:
        energy, n, shifts = self._energy(inputs), len(inputs), len(SHIFTS)
        pooled = np.concatenate(self._pool_down) @ energy @ np.concatenate(self._pool_across).T
        pooled = pooled.reshape(n, energy.shape[1], shifts, self._pool_down.shape[1], shifts, -1)
        return pooled.transpose(0, 2, 4, 1, 3, 5).reshape(n, shifts**2, 1, -1)
