"""Faces as many small blocks of texture, so that a scarf or a shadow spoils only its own blocks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, chunks
from nearspan.core.prior import Prior
from nearspan.core.recipe import Preset
from nearspan.features.appearance import Appearance, Blocks, Patch
from nearspan.features.common_face import common_directions, drawn_faces
from nearspan.features.face_maps import HEIGHT, WIDTH, Edges, Grain
from nearspan.features.feature import Framing
from nearspan.features.filters import gabor_matrix
from nearspan.features.texture import Texture

Source = type[Edges] | type[Grain]
Maps = dict[Source, Floats]

SHIFTS = (0, -1, 1)
DARK = 2.0  # grey levels added before the logarithm, which would make much of the noise in a shadow


@dataclass(frozen=True)
class Layer:
    """One map of the face, pooled on a grid of cells and cut into overlapping blocks. Lengths are in pixels."""

    source: Source
    cell: int
    pooling: float  # the sigma of a cell
    blocks: tuple[int, int]  # down, across
    block_cells: tuple[int, int]
    shift: float  # how far a probe's block may move
    weight: float
    folded: bool = False  # whether the right half is mirrored onto the left, which cancels much of a turned head


@dataclass(frozen=True)
class FaceLayout:
    """How one kind of gallery describes a face."""

    layers: tuple[Layer, ...]
    mirrored: bool  # whether a sample's mirror image counts as another sample
    has_rim: bool  # whether the picture may reach beyond the head

    @property
    def length(self) -> int:
        """The values in a block, the same in every layer."""
        return self.layers[0].source.channels * math.prod(self.layers[0].block_cells)

    @property
    def preset(self) -> Preset:
        return Preset(
            (WIDTH, HEIGHT),
            "mnsmc_ratio",
            "rrc",
            pca_dims=self.length,
            dims=self.length,
            neighbors=3,
            ridge=0.5,
            centre=False,
            regulariser=0.3,
            whole_blocks=True,
        )


# Chosen on Yale B, ORL and the sketches together. Edges alone name 98% in hard light but 89% of ORL, and folded grain
# alone 55% and 97%.
CROPS = FaceLayout(
    (
        Layer(Edges, 2, 0.6, (5, 3), (8, 9), shift=1.15, weight=1.0),
        Layer(Grain, 5, 1.7, (4, 3), (3, 4), shift=2.0, weight=0.35),
        Layer(Grain, 5, 2.3, (5, 2), (3, 4), shift=3.0, weight=0.2, folded=True),
    ),
    mirrored=False,
    has_rim=True,
)
# Chosen on LFW and on ORL in scenes. Registered faces differ most by pose, which larger blocks and mirrors teach.
PHOTOS = FaceLayout(
    (
        Layer(Edges, 2, 0.6, (4, 2), (9, 16), shift=1.3, weight=1.0),
        Layer(Grain, 5, 1.8, (4, 2), (4, 6), shift=1.5, weight=0.9),
    ),
    mirrored=True,
    has_rim=False,
)


class FaceTexture(Texture):
    """Edges and grain of the picture's logarithm. Each block of a probe is tried at small shifts."""

    layout: ClassVar[FaceLayout]
    blocks_move_alone = True
    least_error = 1e-3

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        layout, (width, height) = self.layout, self.size
        self._mirrored = layout.mirrored
        self._makers: dict[Source, Edges | Grain] = {Edges: Edges(), Grain: Grain()}
        self._cutters = [Cutter(layer) for layer in layout.layers]
        weights = np.concatenate([np.full(cut.count, cut.layer.weight / cut.count) for cut in self._cutters])
        self.weights = (weights / weights.sum()).astype(np.float32)
        layers = np.repeat(np.eye(len(layout.layers), dtype="f"), [cut.count for cut in self._cutters], axis=0)
        self.blocks = Blocks.of(self.weights, [p for cut in self._cutters for p in cut.patches], layers, layout.has_rim)
        self._appearance = Appearance()
        self._resampling = None
        if (width, height) != (WIDTH, HEIGHT):
            self._resampling = _resampling(height, HEIGHT), _resampling(width, WIDTH).T

    @cached_property
    def common(self) -> Floats:  # type: ignore[override]
        faces = drawn_faces(self.size)
        plain = [self._blocks(self._maps(faces[part]), 1)[:, 0] for part in chunks(len(faces), self.described_at_once)]
        return common_directions(np.concatenate(plain))

    def samples(self, inputs: Inputs) -> Floats:
        maps = self._maps(inputs)
        if not self._mirrored:
            return self._blocks(maps, 1)
        mirrored = {source: source.mirrored(plain) for source, plain in maps.items()}
        return np.concatenate([self._blocks(maps, 1), self._blocks(mirrored, 1)], axis=1)

    def probes(self, inputs: Inputs) -> Floats:
        return self._blocks(self._maps(inputs), len(SHIFTS))

    def appearance(self, inputs: Inputs) -> Floats:
        parts = chunks(len(inputs), self.described_at_once)
        return np.concatenate([self._appearance(*self._pictures(inputs[part])) for part in parts])

    def _maps(self, inputs: Inputs) -> Maps:
        logs = self._pictures(inputs)[1]
        return {source: make(logs) for source, make in self._makers.items()}

    def _pictures(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """At the size of the maps, and their logarithms."""
        pictures: Floats = inputs.astype(np.float32)
        if self._resampling:
            pictures = self._resampling[0] @ pictures @ self._resampling[1]
        logs = np.log(pictures + np.float32(DARK))
        return pictures, logs - logs.mean((1, 2), keepdims=True)

    def _blocks(self, maps: Maps, shifts: int) -> Floats:
        return np.concatenate([cut(maps[cut.layer.source], shifts) for cut in self._cutters], axis=2)


class CropTexture(FaceTexture):
    layout = CROPS

    @property
    def prior(self) -> Prior:
        return fitted.FACE_TEXTURE


class PhotoTexture(FaceTexture):
    layout = PHOTOS

    @property
    def prior(self) -> Prior:
        """With no rim, good pictures share next to nothing by chance."""
        return fitted.FACE_TEXTURE._replace(rise=fitted.PHOTO_RISE, allowance=fitted.PHOTO_ALLOWANCE, slack=0)


class Cutter:
    """Makes one layer's blocks."""

    def __init__(self, layer: Layer) -> None:
        self.layer, self.count = layer, math.prod(layer.blocks)
        self._down, self._across = self._pooling(HEIGHT), self._pooling(WIDTH)
        rows, columns = self._down.shape[1], self._across.shape[1]
        places = np.arange(layer.source.channels * rows * columns).reshape(-1, rows, columns)
        high, wide = layer.block_cells
        tops = np.linspace(0, rows - high, layer.blocks[0]).round().astype(int)
        lefts = np.linspace(0, ((columns + 1) // 2 if layer.folded else columns) - wide, layer.blocks[1])
        corners = [(y, x) for y in tops for x in lefts.round().astype(int)]
        self._places = np.array([places[:, y : y + high, x : x + wide].ravel() for y, x in corners])
        self.patches = [Patch(y / rows, (y + high) / rows, x / columns, (x + wide) / columns) for y, x in corners]

    def __call__(self, maps: Floats, shifts: int) -> Floats:
        """Maps (n, channels, height, width) → (n, shifts², blocks, length), at the first `shifts` of SHIFTS."""
        down, across = self._down[:shifts], self._across[:shifts]
        n, channels, height, width = maps.shape
        cells = down.reshape(-1, height) @ (maps @ across.reshape(-1, width).T)
        cells = cells.reshape(n, channels, *down.shape[:2], *across.shape[:2]).transpose(0, 2, 4, 1, 3, 5)
        cells = cells.reshape(n * shifts**2, channels, down.shape[1], across.shape[1])
        if self.layer.folded:
            cells = cells + self.layer.source.mirrored(cells)
        return cells.reshape(n, shifts**2, -1).take(self._places, axis=2)

    def _pooling(self, size: int) -> Floats:
        """(shifts, cells, map size). The cells lie evenly about the middle, so that a mirror maps them onto cells."""
        layer, stride = self.layer, self.layer.source.stride
        cells = size // layer.cell
        centres = size / 2 + (np.arange(cells) - (cells - 1) / 2) * layer.cell
        moved = [(centres + shift * layer.shift) / stride - 0.5 for shift in SHIFTS]
        return np.stack([gabor_matrix(size // stride, places, layer.pooling / stride) for places in moved])


def _resampling(size: int, wanted: int) -> Floats:
    step = size / wanted
    return gabor_matrix(size, (np.arange(wanted) + 0.5) * step - 0.5, 0.45 * max(step, 1))
