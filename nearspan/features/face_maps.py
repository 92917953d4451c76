"""Two pictures of a face that its lighting hardly changes: its fine edges, and the grain of its texture."""

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.features.filters import gabor_matrix

WIDTH, HEIGHT = 56, 68
QUIET = 0.1  # contrast below this share of the face's mean contrast is noise, and is not amplified
NO_CONTRAST = 1e-4  # of the picture's logarithm: above float32's rounding, far below one grey level

EDGE_SIGMAS = 0.7, 1.2
EDGE_CONTRAST_SIGMA = 0.5

WAVELENGTHS = 3.5, 7.0
ORIENTATIONS = 6
WINDOW = 0.4  # a Gabor filter's sigma, in wavelengths
SHADING = 0.5  # the sigma of what is taken off as shading before it, in wavelengths
GRAIN_STRIDE = 2


def _gaussian(size: int, sigma: float) -> Floats:
    return gabor_matrix(size, np.arange(size, dtype=float), sigma)


def _relative(values: Floats, contrast: Floats) -> Floats:
    return values / (contrast + (QUIET * contrast.mean((-2, -1), keepdims=True) + NO_CONTRAST))


class Edges:
    """The gradient of the finest detail, with its strength divided out. Exact, so it needs well-aligned faces."""

    channels = 2
    stride = 1

    def __init__(self) -> None:
        self._smooth = [(_gaussian(HEIGHT, sigma), _gaussian(WIDTH, sigma).T) for sigma in EDGE_SIGMAS]
        self._slope = (
            np.gradient(np.eye(HEIGHT, dtype=np.float32), axis=0),
            np.gradient(np.eye(WIDTH, dtype=np.float32), axis=1),
        )
        self._near = _gaussian(HEIGHT, EDGE_CONTRAST_SIGMA), _gaussian(WIDTH, EDGE_CONTRAST_SIGMA).T

    def __call__(self, logs: Floats) -> Floats:
        """(n, HEIGHT, WIDTH) → (n, 2, HEIGHT, WIDTH): the slope down, and across."""
        sharp, soft = (down @ logs @ across for down, across in self._smooth)
        detail = sharp - soft
        slopes = np.stack([self._slope[0] @ detail, detail @ self._slope[1]], axis=1)
        power = self._near[0] @ np.square(slopes).sum(1, keepdims=True) @ self._near[1]
        return _relative(slopes, np.sqrt(power))

    @staticmethod
    def mirrored(maps: Floats) -> Floats:
        """The maps of the mirrored pictures."""
        return maps[..., ::-1] * np.array([1, -1], np.float32)[:, None, None]


class Grain:
    """Gabor energy by orientation, with its strength divided out. It forgives pose and expression."""

    channels = len(WAVELENGTHS) * ORIENTATIONS
    stride = GRAIN_STRIDE

    def __init__(self) -> None:
        ys, xs = (np.arange((GRAIN_STRIDE - 1) / 2, size, GRAIN_STRIDE) for size in (HEIGHT, WIDTH))
        turns = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
        down, across = [], []
        for wavelength in WAVELENGTHS:
            sigma, frequency = WINDOW * wavelength, 2 * np.pi / wavelength
            for turn in turns:
                cos, sin = (gabor_matrix(HEIGHT, ys, sigma, frequency * np.sin(turn), p) for p in (0, np.pi / 2))
                down.append(np.block([[cos, -sin], [sin, cos]]))
                across.append([gabor_matrix(WIDTH, xs, sigma, frequency * np.cos(turn), p).T for p in (0, np.pi / 2)])
        bank = len(WAVELENGTHS), ORIENTATIONS
        self._down = np.reshape(down, (*bank, 2 * len(ys), 2 * HEIGHT))
        self._across = np.reshape(across, (*bank, 2, WIDTH, len(xs)))
        self._shading = (
            np.stack([_gaussian(HEIGHT, SHADING * wavelength) for wavelength in WAVELENGTHS]),
            np.stack([_gaussian(WIDTH, SHADING * wavelength).T for wavelength in WAVELENGTHS]),
        )

    def __call__(self, logs: Floats) -> Floats:
        """(n, HEIGHT, WIDTH) → (n, channels, HEIGHT / stride, WIDTH / stride)."""
        detail = logs[:, None] - self._shading[0] @ logs[:, None] @ self._shading[1]
        # A complex filter is separable: across first, then down on the real and imaginary parts stacked.
        half = detail[:, :, None, None] @ self._across
        parts = np.square(self._down @ half.reshape(*half.shape[:3], 2 * HEIGHT, -1))
        rows = HEIGHT // GRAIN_STRIDE
        power = parts[..., :rows, :] + parts[..., rows:, :]
        energy = _relative(np.sqrt(power), np.sqrt(power.mean(2, keepdims=True)))
        return (energy - energy.mean(2, keepdims=True)).reshape(len(logs), self.channels, rows, -1)

    @staticmethod
    def mirrored(maps: Floats) -> Floats:
        """The maps of the mirrored pictures."""
        channels = np.arange(Grain.channels).reshape(-1, ORIENTATIONS)
        return maps[:, channels[:, -np.arange(ORIENTATIONS)].ravel(), :, ::-1]
