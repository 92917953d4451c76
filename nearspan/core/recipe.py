"""What a caller asks for, and the complete recipe that it means for one gallery. See `recipes.resolution`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from nearspan.core.domain import Kind
from nearspan.core.prior import Prior

# The stages that come with nearspan. A program can add its own: see `stages`.
Method = Literal["auto", "mnsmc", "nomr"]
RepresentationName = Literal["pixels", "nom", "texture", "network"]
ProjectionName = Literal["none", "pca", "lda", "mmc", "mnsmc", "mnsmc_ratio"]
ClassifierName = Literal["nn", "mean", "lrc", "rrc", "src", "crc"]
Size = tuple[int, int]  # width, height

MOST_DIMS = 2048
FEWEST_SUBJECTS_TO_LEARN = 10
FEWEST_DIRECTIONS = 5


def _with_size_as_tuple(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {**stored, "size": stored["size"] and tuple(stored["size"])}


@dataclass(frozen=True)
class Choices:
    """A training request. None leaves a field to the method's preset."""

    method: Method = "auto"
    representation: str | None = None
    projection: str | None = None
    classifier: str | None = None
    size: Size | None = None
    equalize: bool | None = None
    pca_dims: int | None = None
    dims: int | None = None
    neighbors: int | None = None
    ridge: float | None = None
    rank: int | None = None
    false_match_rate: float = 0.01

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**_with_size_as_tuple(stored))

    @property
    def leaves_stages_open(self) -> bool:
        """Whether it is `auto` with no say in the stages."""
        return self == Choices(size=self.size, equalize=self.equalize, false_match_rate=self.false_match_rate)


@dataclass(frozen=True)
class Preset:
    """A method's defaults for one kind of gallery."""

    size: Size | None  # None follows the gallery's own shape
    projection: ProjectionName
    classifier: ClassifierName
    pca_dims: int = 150
    dims: int = 100
    neighbors: int = 2
    equalize: bool = False
    ridge: float | None = None
    centre: bool | None = None  # whether to subtract the gallery's mean; None leaves it to the projection
    regulariser: float = 1.0  # what `mnsmc_ratio` adds to the within-subject scatter, in its mean eigenvalues
    fewest_samples: int = 40  # below which the projection is skipped
    whole_blocks: bool = False  # whether `dims` is the blocks' own length: `mnsmc_ratio` then only whitens them


@dataclass(frozen=True)
class ImpostorCosines:
    """The cosines of impostors under one encoder, as its folder gives them."""

    mean: float
    deviation: float

    @property
    def usual(self) -> float:
        """The mean as a similarity, which is atanh of a cosine."""
        return math.atanh(self.mean)

    @property
    def spread(self) -> float:
        """The deviation of the similarities."""
        return self.deviation / (1 - self.mean**2)

    def counted(self, prior: Prior) -> Prior:
        """In similarities, a prior whose mean and spread are given in this encoder's deviations."""
        return prior._replace(mean=self.usual + prior.mean * self.spread, spread=prior.spread * self.spread)


@dataclass(frozen=True)
class Recipe:
    """Representation → projection → classifier, with every field settled. None means that a field does not apply."""

    kind: Kind
    method: Method
    representation: str
    projection: str
    classifier: str
    size: Size | None
    equalize: bool
    pca_dims: int | None = None
    dims: int | None = None
    neighbors: int | None = None
    ridge: float | None = None
    rank: int | None = None
    false_match_rate: float = 0.01
    regulariser: float | None = None  # of `mnsmc_ratio`
    centre: bool = False  # whether the gallery's mean is subtracted first
    standardize: bool = False  # whether vectors are compared by Euclidean distance, in standard deviations, not angle
    directions: int = FEWEST_DIRECTIONS  # the most that one subject's span may have
    cross_validated: bool = False  # whether training chooses the three stages
    networks: str | None = None  # the fingerprint of those that align or encode its faces
    encoder_figures: ImpostorCosines | None = None
    fused_with: "Recipe | None" = None  # a second matcher, which is asked where this one is not sure
    weight: float = 1.0  # of its evidence, as a second matcher

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        fields = _with_size_as_tuple(stored)
        if figures := fields.get("encoder_figures"):
            fields["encoder_figures"] = ImpostorCosines(figures["mean"], figures["deviation"])
        if second := fields.get("fused_with"):
            fields["fused_with"] = cls.from_json(second)
        return cls(**fields)

    @property
    def is_published(self) -> bool:
        """Whether it is a paper's method, whose answers nothing of ours may improve on."""
        return self.method != "auto"
