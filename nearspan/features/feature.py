"""The first stage: from a region to blocks of numbers."""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from nearspan import faces
from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, chunks
from nearspan.core.prior import Prior
from nearspan.core.recipe import Size
from nearspan.core.stages import Stage
from nearspan.features.appearance import Blocks
from nearspan.samples.regions import Region

EQUALISED_FACE = 84, 100  # about the size that the face has in its region
DESCRIBED_AT_ONCE = 8  # filter responses of so few pictures stay in the processor's cache


class Framing(NamedTuple):
    """A recipe's settings for its feature."""

    size: Size | None = None
    equalize: bool = False
    rank: int | None = None


class Feature(Stage):
    """Turns regions into blocks of numbers. Each block is projected and matched alone, and the log errors averaged.

    A sample may be described in several copies (mirrored, jittered), which all join its subject's span. A probe may
    be described in several views (shifted), and each subject keeps its best. The first of either is the plain one.
    A feature with one block, copy and view needs only `describe`.
    """

    field = "representation"
    is_framed: ClassVar[bool] = False  # whether it is made from a picture of the recipe's `size`
    shortest_side: ClassVar[int] = 4
    has_rank: ClassVar[bool] = False
    has_views: ClassVar[bool] = False
    described_at_once: ClassVar[int] = DESCRIBED_AT_ONCE

    coarse_views: int = 1  # how many leading views are matched against every subject
    shortlist: int = 16  # how many of the best subjects are then matched against all views
    blocks_move_alone: bool = False  # whether each block keeps its own best view
    doubted_blocks: int = 0  # so many of the best blocks count only as much as the next best
    least_error: float = 1e-5  # bounds what one block that matches exactly can add to a score
    weights: Floats | None = None  # of the blocks, summing to one; None weighs them equally
    # Orthonormal directions ([blocks,] any, length) in which all subjects are much alike. They are ignored, unless the
    # gallery is large enough to choose its own by a PCA.
    common: Floats | None = None
    blocks: Blocks | None = None  # of a feature whose `appearance` shows covers

    def __init__(self, framing: Framing) -> None:
        self.framing = framing

    @property
    def prior(self) -> Prior:
        """How its impostors score before anything is learned."""
        return fitted.UNKNOWN

    @classmethod
    def most_dims(cls, input_length: int) -> int:
        """The most dimensions that a projection of it can have, for inputs of so many values."""
        return input_length

    def prepare(self, region: Region) -> Inputs:
        """The input for one region. All of a gallery's are kept in memory while it trains, so they are small."""
        return region.values

    def describe(self, inputs: Inputs) -> Floats:
        """Any numbers (n, ...) for a stack of inputs."""
        raise NotImplementedError

    def samples(self, inputs: Inputs) -> Floats:
        """float32 (n, copies, blocks, length). Shorter blocks are padded with zeros."""
        return np.asarray(self.describe(inputs), np.float32).reshape(len(inputs), 1, 1, -1)

    def probes(self, inputs: Inputs) -> Floats:
        """float32 (n, views, blocks, length)."""
        return self.samples(inputs)[:, :1]

    def appearance(self, inputs: Inputs) -> Floats:
        """(n, any): what the feature divides out, which shows where an input is unlike its gallery. Usually empty."""
        return np.empty((len(inputs), 0), np.float32)

    def flaws(self, inputs: Inputs) -> Floats:
        """(n, any), zero for a good input. Two inputs are alike by the product of theirs, whoever they show."""
        return np.empty((len(inputs), 0), np.float32)

    def drifts(self, features: Floats) -> Floats | None:
        """How features (n, blocks, length) would change if their pictures slipped a little: (any, blocks, length).

        `mnsmc_ratio` adds them to what varies within a subject, which one visit's samples show too little of.
        """
        return None

    def least_regulariser(self, samples: int, length: int) -> float:
        """The least that whitening must add to the within-subject scatter of so many samples."""
        return 0.0

    def all_samples(self, inputs: Inputs) -> Floats:
        """`samples`, for any number of inputs."""
        if len(inputs) <= self.described_at_once:
            return self.samples(inputs)
        features = np.empty((len(inputs), *self.samples(inputs[:1]).shape[1:]), np.float32)
        for part in chunks(len(inputs), self.described_at_once):
            features[part] = self.samples(inputs[part])
        return features

    def all_probes(self, inputs: Inputs) -> Floats:
        """`probes`, for any number of inputs."""
        return np.concatenate([self.probes(inputs[part]) for part in chunks(len(inputs), self.described_at_once)])


class PictureFeature(Feature):
    """Its inputs are grey uint8 pictures (n, height, width) of the recipe's size. Override `prepare` to keep colour."""

    is_framed = True

    @property
    def size(self) -> Size:
        assert self.framing.size
        return self.framing.size

    def cleaned(self, grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The picture, before resizing smears its faults. The published methods meet noise as in their papers."""
        return grey

    def picture_of(self, probe: Inputs) -> Inputs | None:
        """What it makes of one input, as a uint8 picture, where that can be looked at."""
        return None

    def prepare(self, region: Region) -> Inputs:
        """Grey, equalised if the recipe says so, then resized with the bilinear filter that the papers' rates need."""
        pixels = region.values
        grey = self.cleaned(pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L")))
        if region.has_margin and region.analysis:
            if not self.framing.equalize:
                return faces.aligned(grey, region.analysis.landmarks, self.size)
            grey = faces.aligned(grey, region.analysis.landmarks, EQUALISED_FACE)
        image = Image.frombuffer("L", grey.shape[::-1], np.ascontiguousarray(grey), "raw", "L", 0, 1)
        image = ImageOps.equalize(image) if self.framing.equalize else image
        framed = image.resize(self.size, Image.Resampling.BILINEAR)
        return np.frombuffer(framed.tobytes(), np.uint8).reshape(self.size[::-1])
