"""What a face's texture divides out: brightness, contrast and sharpness. Things that are no face show there.

Sunglasses have edges much where eyes have them, so the texture takes them for a face. But they are far darker than the
gallery's eyes; a mask is flatter than its mouths, and a scarf's lines run other ways than its chins. A wall may look
like any hair or shadow, but it can only lie at a crop's rim.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.features.face_maps import HEIGHT, WIDTH
from nearspan.features.filters import gabor_matrix

CELL = 4  # pixels
ROWS, COLUMNS = HEIGHT // CELL, WIDTH // CELL // 2
MAPS = 4  # brightness, contrast, and two for the direction of the lines
SIGMAS = 0.7, 1.2, 2.5  # between which lie the fine and the coarse detail
POOLING, LINE_POOLING = 1.5, 2.2
DARK = 4.0  # grey levels added before the logarithm
SKIN_QUANTILE = 0.7  # of the inner cells' brightness: it stays on the skin where a third of the face is covered
QUIET_LINES = 0.3  # of the mean slope: fainter lines count for less
LEAST_POWER = 1e-6

# A cell starts to be odd so many deviations from the gallery's median, and is wholly odd at the second. These and the
# constants below were chosen on LFW, ORL and Yale B together, with drawn sunglasses, masks, scarves and walls.
ODD_FROM, ODD_AT = 2.0, 4.0
LINE_ALLOWANCE = 0.3  # deviations, since the length of two values is more than one's
POOLED_SHARE = 0.7  # of a cell's variance that is the mean over all cells, as a gallery shows too little of its own
# For each map, a fifth under the usual deviation of the steadiest set, and of one person's own pictures.
LEAST_DEVIATIONS = 0.3, 0.75, 0.2, 0.18
FEWEST_SAMPLES = 3  # for a median that one odd sample does not move
DEVIATIONS_PER_MEDIAN = 1.48  # of a normal distribution
# Of ln(fine detail / coarse detail): 99 in 100 genuine pairs are not both softer than their gallery by this much.
USUAL_SOFTNESS = 0.14
SOFTNESS_WEIGHT = 0.58  # Below it, blurred strangers begin to be named, and above it blurred members are lost.
CUE_WEIGHTS = 0.25, 1, 1  # Odd brightness is as often a person's own hair or skin.
DISTRUSTED = 0.07  # A block of which this share is odd in both of two pictures keeps 1 / e of its weight.
ASIDE = 0.3  # The same, for the share that lies in the rim or is odd in the probe alone.
HEAD_WIDTH = 0.85  # of a crop. The rim lies outside an oval of that width and the crop's height.


class Appearance:
    """Describes pictures of WIDTH × HEIGHT on a coarse grid.

    The right half is folded onto the left. That cancels a lamp at the side, and doubles what people wear.
    """

    def __init__(self) -> None:
        self._down, self._across = (np.stack([_blur(size, sigma) for sigma in SIGMAS]) for size in (HEIGHT, WIDTH))
        self._slope = (
            np.gradient(np.eye(HEIGHT, dtype=np.float32), axis=0),
            np.gradient(np.eye(WIDTH, dtype="f"), axis=1),
        )
        poolings = (POOLING, POOLING, LINE_POOLING, LINE_POOLING)
        self._rows = np.stack([_blur(HEIGHT, sigma, CELL) for sigma in poolings])
        self._columns = np.stack([_blur(WIDTH, sigma, CELL).T for sigma in poolings])
        self._mirror = np.array([1, 1, 1, -1], np.float32)[:, None, None]

    def __call__(self, pictures: Floats, logs: Floats) -> Floats:
        """(n, MAPS × ROWS × COLUMNS + 1): the maps, then the picture's sharpness."""
        n, smooth = len(pictures), self._down @ logs[:, None] @ self._across.mT
        detail = smooth[:, :2] - smooth[:, 1:]
        fine, strength = detail[:, 0], np.log(np.abs(detail).mean((2, 3)) + LEAST_POWER)
        down, across = self._slope[0] @ fine, fine @ self._slope[1]
        power = down * down + across * across
        power += np.square(QUIET_LINES * np.sqrt(power).mean((1, 2), keepdims=True)) + LEAST_POWER**2
        lines = (across * across - down * down) / power, 2 * across * down / power
        maps = self._rows @ np.stack([pictures, fine * fine, *lines], axis=1) @ self._columns
        brightness, contrast = np.log(maps[:, 0] + DARK), np.log(maps[:, 1] + LEAST_POWER) / 2
        maps[:, 0] = brightness - _quantile(brightness[:, 2:-2, 2:-2], SKIN_QUANTILE)
        maps[:, 1] = contrast - _quantile(contrast, 0.5)
        folded = maps[..., :COLUMNS] + self._mirror * maps[..., : COLUMNS - 1 : -1]
        return np.hstack([folded.reshape(n, -1), strength[:, :1] - strength[:, 1:]])


class Patch(NamedTuple):
    """The part of a picture that a block describes, in shares of its height and width."""

    top: float
    bottom: float
    left: float
    right: float

    def cells(self) -> Floats:
        """(ROWS × COLUMNS,): each folded cell's share of it."""
        down, across = ((np.arange(count) + 0.5) / count for count in (ROWS, 2 * COLUMNS))
        inside = np.outer((self.top <= down) & (down <= self.bottom), (self.left <= across) & (across <= self.right))
        folded = inside[:, :COLUMNS].astype(np.float32) + inside[:, : COLUMNS - 1 : -1]
        return folded.ravel() / folded.sum()


@dataclass(frozen=True)
class UsualAppearance:
    """A gallery's median appearance and the deviations from it, which a few odd samples do not move."""

    values: Floats  # (2, length)

    @classmethod
    def of(cls, appearances: Floats) -> Self:
        median = np.median(appearances, axis=0)
        deviations = DEVIATIONS_PER_MEDIAN * np.median(np.abs(appearances - median), axis=0)
        variances = np.square(deviations[:-1]).reshape(MAPS, -1)
        variances += POOLED_SHARE * (variances.mean(1, keepdims=True) - variances)
        deviations[:-1] = np.maximum(np.sqrt(variances).T, LEAST_DEVIATIONS).T.ravel()
        return cls(np.stack([median, deviations]))

    def oddness(self, appearances: Floats, cells: Floats) -> Floats:
        """(n, blocks, cues): the share of each block that is odd in brightness, contrast and lines, weighted."""
        (median, deviation), n = self.values, len(appearances)
        off = ((appearances - median)[:, :-1] / deviation[:-1]).reshape(n, MAPS, -1)
        off[:, 2] = np.maximum(np.hypot(off[:, 2], off[:, 3]) - LINE_ALLOWANCE, 0)
        odd = np.clip((np.abs(off[:, :3]) - ODD_FROM) / (ODD_AT - ODD_FROM), 0, 1)
        return (cells @ odd.mT * CUE_WEIGHTS).astype(np.float32)

    def softness(self, appearances: Floats) -> Floats:
        """(n, 1): the root of how much softer each picture is than the gallery's, so that two multiply to that."""
        return np.sqrt(SOFTNESS_WEIGHT * np.maximum(self.values[0, -1] - appearances[:, -1:] - USUAL_SOFTNESS, 0))


class Blocks(NamedTuple):
    """Where a texture's blocks lie, and what each weighs."""

    weights: Floats
    cells: Floats  # (blocks, ROWS × COLUMNS): see `Patch.cells`
    layers: Floats  # (blocks, layers): one where the block is of that layer
    rim: Floats  # each one's share that may show what is behind the head

    @classmethod
    def of(cls, weights: Floats, patches: list[Patch], layers: Floats, has_rim: bool) -> Self:
        cells = np.stack([patch.cells() for patch in patches])
        down, across = 2 * (np.arange(ROWS) + 0.5) / ROWS - 1, (np.arange(COLUMNS) + 0.5) / COLUMNS - 1
        outside = np.hypot(down[:, None], across / HEAD_WIDTH) > 1
        return cls(weights, cells, layers, cells @ outside.ravel() * has_rim)

    def without_covers(self, logs: Floats, probes: Floats, subjects: Floats) -> Floats:
        """The mean of log errors (n, subjects, blocks), as if what two strangers may share were like the rest.

        That is either the blocks that are odd in both pictures or the rim, whichever the match owes more to. A member's
        hardly changes, since the rest of the face bears it out. What only the probe wears cannot bear it out, and is
        left aside with the rim. `probes` and `subjects` are their oddness, which a tiny gallery leaves empty.
        """
        both: Floats = np.zeros_like(logs)
        alone = both
        if probes.size:
            both = np.minimum(probes[:, None], subjects).sum(3)
            alone = probes.sum(2)[:, None] - both
        rest = self._pooled(logs, both / DISTRUSTED)
        return np.maximum(rest, self._pooled(logs, np.hypot(self.rim, alone) / ASIDE)) if self.rim.any() else rest

    def _pooled(self, logs: Floats, doubts: Floats) -> Floats:
        """Each layer keeps its weight, since their errors have different scales."""
        trust = self.weights * (np.exp(-np.square(doubts)) + LEAST_POWER)
        return ((trust * logs) @ self.layers / (trust @ self.layers)) @ (self.weights @ self.layers)


def _blur(size: int, sigma: float, stride: int = 1) -> Floats:
    return gabor_matrix(size, np.arange((stride - 1) / 2, size, stride), sigma)


def _quantile(maps: Floats, share: float) -> Floats:
    values = maps.reshape(len(maps), -1)
    place = int(share * values.shape[1])
    return np.partition(values, place, axis=1)[:, place, None, None]
