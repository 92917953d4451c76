"""Which way the lines of a picture run, place by place, with their contrast divided out: knuckles, palms, strokes."""

import math
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, unit
from nearspan.core.prior import Prior
from nearspan.core.recipe import Preset
from nearspan.features.feature import Framing
from nearspan.features.filters import gabor_matrix
from nearspan.features.occlusion import CoverFiller
from nearspan.features.texture import Texture

ORIENTATIONS = 6
SLANTS = ORIENTATIONS // 2 + 1  # from upright to level; the other orientations are their mirror images
WINDOW = 0.56  # a filter's sigma, in wavelengths
POOLING = 0.44  # a cell's sigma, in cells
DRIFT = 0.32  # cells by which two pictures are still out of line at their best view
DARKEST_CONTRAST = 1e-3
# What stays the same all along a finger is much the same in every finger. With this much of it taken off, two pictures
# from different visits are told to be of one knuckle 91 times in 100, and without 80, at 1% false matches.
COMMON = 0.9
# The creases of every finger bow round its joint, which shows in the so many slowest waves down and along the grid.
# Without those, a gallery that is too small to learn from names 99 knuckles in 100 on a later visit, and with them 93.
BOW = 2, 4
STRIP = 1 / 3  # of a knuckle's height or width, that a cover is expected to take
PHASES = 0, np.pi / 2
OVER_ORIENTATIONS = np.full((1, ORIENTATIONS), 1 / ORIENTATIONS, np.float32)  # a mean, as a product


class Shifts(NamedTuple):
    """Every pairing of these."""

    down: tuple[float, ...]
    across: tuple[float, ...]


@dataclass(frozen=True)
class Layout:
    """Lengths in pixels, for a picture of `area`. They scale with any other size."""

    area: int
    wavelengths: tuple[float, ...]
    cell: float
    coarse: tuple[Shifts, ...]  # the views that find the right subjects, the plain one first
    fine: tuple[Shifts, ...]  # those that only sharpen their scores
    harmonics: tuple[float, ...] = (
        1,
        1,
        1,
    )  # how much each harmonic of a place's energies over the orientations counts
    quiet: float = 0.1  # of the picture's mean contrast: flatter places count for less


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
    coarse=(Shifts((0, -9, 9), (0, -8, 8, -16, 16)),),
    fine=(Shifts((-4.5, 4.5), (-4, 4, -12, 12, -20, 20)),),
    harmonics=(1, 1.5),
    quiet=0.3,
)
IMAGE_LAYOUT = Layout(
    48 * 48,
    (5, 10),
    6,
    coarse=(Shifts((0,), (0,)), Shifts((-3, 3), (-3, 3))),
    fine=(Shifts((0,), (-3, 3)), Shifts((-3, 3), (0,))),
)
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
        self.stride = stride = max(round(cell / 2), 1)
        ys, xs = (np.arange(0, size, stride, dtype=float) for size in (height, width))
        down: list[Floats] = []
        across: list[Floats] = []
        for wavelength, turn in product(layout.wavelengths, np.arange(SLANTS) * np.pi / ORIENTATIONS):
            sigma, frequency = WINDOW * wavelength * stretch, 2 * np.pi / (wavelength * stretch)
            down.append(np.vstack([gabor_matrix(height, ys, sigma, frequency * np.sin(turn), p) for p in PHASES]))
            across.append(np.stack([gabor_matrix(width, xs, sigma, frequency * np.cos(turn), p).T for p in PHASES]))
        self._down, self._across = np.vstack(down), np.array(across)
        self._mixing, self._harmonics = _mixing(), _harmonics(layout.harmonics)
        self._poolings = [
            (
                _pooling(height, cell, stride, scale * np.array(shifts.down)),
                _pooling(width, cell, stride, scale * np.array(shifts.across)),
            )
            for shifts in (*layout.coarse, *layout.fine)
        ]
        self.coarse_views = sum(len(shifts.down) * len(shifts.across) for shifts in layout.coarse)

    def samples(self, inputs: Inputs) -> Floats:
        down, across = self._poolings[0]
        return _pooled(self._energy(inputs), down[:1], across[:1])

    def probes(self, inputs: Inputs) -> Floats:
        energy = self._energy(inputs)
        return np.concatenate([_pooled(energy, down, across) for down, across in self._poolings], axis=1)

    def drifts(self, features: Floats) -> Floats:
        grid = features.reshape(len(features), -1, *(pooling.shape[1] for pooling in self._poolings[0]))
        return DRIFT * np.concatenate(np.gradient(grid, axis=(2, 3))).reshape(-1, *features.shape[1:])

    def _energy(self, inputs: Inputs) -> Floats:
        """(n, channels, rows, columns): how the contrast at a place and wavelength is shared among the orientations."""
        power = self._power(inputs - inputs.sum((1, 2), np.float32, keepdims=True) / inputs[0].size)
        contrast = np.sqrt(OVER_ORIENTATIONS @ power)
        contrast += self.layout.quiet / contrast.shape[3] * contrast.sum(3, keepdims=True) + DARKEST_CONTRAST
        energy = self._harmonics @ np.sqrt(power, out=power)
        energy /= contrast
        return energy.reshape(len(inputs), -1, len(self._down) // len(self._across) // 2, self._across.shape[3])

    def _power(self, images: Floats) -> Floats:
        """Of each filter's response: (n, wavelengths, orientations, places)."""
        n, wavelengths = len(images), len(self.layout.wavelengths)
        columns = (self._down @ images).reshape(n, len(self._across), 1, -1, images.shape[2])
        responses = self._mixing @ (columns @ self._across).reshape(n, wavelengths, 4 * SLANTS, -1)
        np.square(responses, out=responses)
        return responses[:, :, :ORIENTATIONS] + responses[:, :, ORIENTATIONS:]


class KnuckleTexture(OrientedTexture):
    layout = KNUCKLE_LAYOUT

    @property
    def prior(self) -> Prior:
        return fitted.KNUCKLE_TEXTURE

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        self._covers = CoverFiller(*self.size, self.scale)
        columns = self._across.shape[3]
        self._common = np.full((columns, columns), COMMON / columns, np.float32)  # of each row's mean, as a product
        down, across = (_waves(pooling.shape[1], n) for pooling, n in zip(self._poolings[0], BOW, strict=True))
        self.common = np.kron(
            np.eye(len(self.layout.wavelengths) * len(self._harmonics), dtype="f"), np.kron(down, across)
        )

    def drifts(self, features: Floats) -> Floats:
        """A cover also takes a strip of what all knuckles share, and the projection must not make much of that."""
        slips = super().drifts(features)
        down, across = np.indices([pooling.shape[1] for pooling in self._poolings[0]])
        strips = [
            np.abs(cells - middle) <= STRIP * cells.max() / 2 + 0.25
            for cells in (down, across)
            for middle in range(-1, cells.max() + 2)
        ]
        lost = features.mean(0).reshape(-1, *down.shape) * np.array(strips)[:, None]
        # Together they weigh as much as the slips.
        return np.concatenate([slips, lost.reshape(-1, *slips.shape[1:]) * math.sqrt(len(slips) / len(lost))])

    def _energy(self, inputs: Inputs) -> Floats:
        images = inputs.astype(np.float32)
        covers = [self._covers.fill(image) for image in images]
        energy = super()._energy(images)
        for own, covered in zip(energy, covers, strict=True):
            if covered is None:
                own -= own @ self._common
                continue
            skin = ~covered[:: self.stride, :: self.stride]
            own -= COMMON * (own * skin).sum(2, keepdims=True) / np.maximum(skin.sum(1, keepdims=True), 1)
            own *= skin
        return energy


def _mixing() -> Floats:
    """(2 × ORIENTATIONS, 4 × SLANTS): the real and then the imaginary part of each filter, from separable ones.

    A complex filter is four real products, by its phases across and down. Its mirror image has the same four.
    """
    mixing = np.zeros((2, ORIENTATIONS, SLANTS, 4), np.float32)
    for turn in range(ORIENTATIONS):
        slant, sign = (turn, 1) if turn < SLANTS else (ORIENTATIONS - turn, -1)
        mixing[:, turn, slant] = (1, 0, 0, -sign), (0, 1, sign, 0)
    return mixing.reshape(2 * ORIENTATIONS, -1)


def _harmonics(weights: tuple[float, ...]) -> Floats:
    """(any, ORIENTATIONS): the Fourier basis over the orientations, weighted and without the constant."""
    turns = 2 * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
    waves = [(weight, np.cos(k * turns - phase)) for k, weight in enumerate(weights, 1) for phase in PHASES]
    return np.array([weight * unit(wave) for weight, wave in waves if wave @ wave > 1], np.float32)


def _waves(length: int, count: int) -> Floats:
    """(count, length): the slowest cosines, which are orthonormal."""
    return unit(np.cos(np.outer(np.arange(min(count, length - 1)), np.arange(0.5, length)) * np.pi / length)).astype(
        "f"
    )


def _pooled(energy: Floats, down: Floats, across: Floats) -> Floats:
    """(n, views, 1, length), for each pairing of the poolings' shifts."""
    rows = (down[:, None] @ energy[:, None]).reshape(len(energy), len(down), 1, -1, energy.shape[3])
    return (rows @ across.mT).reshape(len(energy), len(down) * len(across), 1, -1)


def _pooling(size: int, cell: float, stride: int, shifts: Floats) -> Floats:
    """(shifts, cells, strided pixels): Gaussian cells, centred on a line of `size` pixels."""
    count = max(int(size / cell - 0.25), 2)
    cells = (np.arange(count) - (count - 1) / 2) * cell + (size - 1) / 2
    kept = math.ceil(size / stride)
    return np.stack([gabor_matrix(kept, (cells + shift) / stride, POOLING * cell / stride) for shift in shifts])
