"""What a representation gives the matcher, and the numbers that go with it."""

import math
from dataclasses import dataclass
from typing import Literal

from nearspan.arrays import Floats, Inputs

Projection = Literal["none", "pca", "lda", "mmc", "mnsmc", "mnsmc_ratio"]
Classifier = Literal["nn", "lrc", "rrc", "src", "crc"]


@dataclass(frozen=True)
class Preset:
    """A method's defaults for one kind of gallery."""

    size: tuple[int, int] | None  # width, height; None follows the gallery's own shape
    projection: Projection
    classifier: Classifier
    pca_dims: int = 150
    dims: int = 100
    neighbors: int = 2
    equalize: bool = False
    ridge: float | None = None
    centre: bool = False  # whether to subtract the gallery's mean, and to correct each subject against a cohort
    regulariser: float = 1.0  # what `mnsmc_ratio` adds to the within-subject scatter, in its mean eigenvalues
    fewest_samples: int = 40  # below which the projection is skipped
    whole_blocks: bool = False  # whether `dims` is the blocks' own length: `mnsmc_ratio` then only whitens them


@dataclass(frozen=True)
class Prior:
    """How strangers fit where a gallery is too small to show it: features neither centred nor projected.

    A fit is atanh of the cosine between a probe and a subject's span. One subject's threshold at 1% is
    `mean + 4 * tail * spread + crowding * ln(samples)`, raised to `own_share` of the way from `mean` to how well the
    subject's own samples fit each other, but by no more than `most_rise`.
    """

    mean: float  # of a stranger against one sample, on the set where strangers look most alike
    spread: float
    crowding: float = 0.05
    own_share: float = 0.5
    most_rise: float = math.inf
    tail: float = 1.0  # how far strangers' scores reach, as a share of the longest tail seen on any set


class Descriptor:
    """Turns inputs into blocks of features. Each block is projected and matched alone, and the log errors averaged.

    A sample may be described in several copies (mirrored, jittered), which all join its subject's span. A probe may
    be described in several views (shifted), and each subject keeps its best. The first of either is the plain one.
    """

    coarse_views: int = 1  # how many leading views are matched against every subject
    shortlist: int = 16  # how many of the best subjects are then matched against all views
    blocks_move_alone: bool = False  # whether each block keeps its own best view
    least_error: float = 1e-5  # bounds what one block that matches exactly can add to a score
    weights: Floats | None = None  # of the blocks, summing to one; None weighs them equally
    prior: Prior | None = None  # None where nothing is known of the inputs

    def samples(self, inputs: Inputs) -> Floats:
        """float32 (n, copies, blocks, length). Shorter blocks are padded with zeros."""
        raise NotImplementedError

    def probes(self, inputs: Inputs) -> Floats:
        """float32 (n, views, blocks, length)."""
        return self.samples(inputs)[:, :1]

    def drifts(self, features: Floats) -> Floats | None:
        """How features (n, blocks, length) would change if their pictures slipped a little: (any, blocks, length).

        `mnsmc_ratio` adds them to what varies within a subject, which one visit's samples show too little of.
        """
        return None
