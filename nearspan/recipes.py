"""What a caller asks for, and the complete recipe that it means for one gallery."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, get_args

import numpy as np

from nearspan.arrays import Ints
from nearspan.domain import Kind
from nearspan.errors import InvalidRequest, NotEnoughSamples
from nearspan.features import face_texture
from nearspan.features.descriptor import Classifier, Preset, Projection
from nearspan.features.oriented_texture import KNUCKLE_PRESET

__all__ = ["Choices", "Classifier", "Method", "Projection", "Recipe", "Representation", "outgrown", "resolve"]

Method = Literal["auto", "mnsmc", "nomr"]
Representation = Literal["pixels", "nom", "texture"]
T = TypeVar("T")

SHORTEST_SIDE, LONGEST_SIDE = 4, 384
SHORTEST_TEXTURE_SIDE = 16
MOST_DIMS = 2048
MOST_NEIGHBORS = 1000
MOST_RIDGE = 1000.0
# Samples × dims for each block of a face, which holds the index near 2 GB up to 150,000 samples.
BLOCK_BUDGET, FEWEST_BLOCK_DIMS = 5_000_000, 32
IMAGE_AREA = 48 * 48
FEWEST_SUBJECTS_TO_LEARN = 10
# Centred on the mean of 10 to 20 knuckles, a 1% threshold named 1.6% of strangers on average and 8% at worst, against
# 0.3% on average uncentred.
FEWEST_SUBJECTS_TO_CENTRE = 40
FEWEST_DIRECTIONS = 5
MOST_DIRECTIONS_OF_PRIOR = 10
SMALL_SUBJECTS = 0.3  # the quantile of the subjects' sizes that limits every span
RRC_RIDGE = 0.3  # USPS, 200 a digit: 95.7%, against 91.4% at the paper's 0.01
CRC_RIDGE = 0.01
SUPERVISED: tuple[Projection, ...] = ("lda", "mmc", "mnsmc", "mnsmc_ratio")
NEIGHBORLY: tuple[Projection, ...] = ("mnsmc", "mnsmc_ratio")


@dataclass(frozen=True)
class Choices:
    """A training request. None leaves a field to the method's preset."""

    method: Method = "auto"
    representation: Representation | None = None
    projection: Projection | None = None
    classifier: Classifier | None = None
    size: tuple[int, int] | None = None
    equalize: bool | None = None
    pca_dims: int | None = None
    dims: int | None = None
    neighbors: int | None = None
    ridge: float | None = None
    rank: int | None = None
    false_match_rate: float = 0.01


@dataclass(frozen=True)
class Recipe:
    """Representation → projection → classifier, with every field settled. None means that a field does not apply."""

    kind: Kind
    method: Method
    representation: Representation
    projection: Projection
    classifier: Classifier
    size: tuple[int, int] | None  # width, height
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

    def whitens(self, length: int) -> bool:
        """Whether the projection takes blocks of this length whole, with no PCA."""
        return self.projection == "mnsmc_ratio" and (self.pca_dims or 0) >= length


def resolve(choices: Choices, kind: Kind, shape: tuple[int, ...], counts: Ints) -> Recipe:
    """Complete `choices` for a gallery of regions of this (height, width), or of vectors of this (length,).

    `counts` is the number of samples of each subject. Dimensions that the gallery cannot fill are lowered.
    """
    _check_values(choices)
    counts = np.asarray(counts)[np.asarray(counts) > 0]
    if not len(counts):
        raise NotEnoughSamples("The gallery has no samples. Enrol at least one, then train.")
    representation = _or(choices.representation, _usual_representation(choices.method, kind))
    preset = _preset(choices.method, kind, representation)
    size = None if kind == "vector" else _or(choices.size, preset.size or _size_like(shape))
    _check_representation(choices, kind, representation, size)
    projection = _projection(choices, preset, counts)
    wants_centre = preset.centre or projection == "mnsmc_ratio" != preset.projection
    fewest_to_centre = FEWEST_SUBJECTS_TO_CENTRE if projection == "none" else FEWEST_SUBJECTS_TO_LEARN
    recipe = Recipe(
        kind=kind,
        method=choices.method,
        representation=representation,
        projection=projection,
        classifier=_or(choices.classifier, preset.classifier),
        size=size and (size[0], size[1]),
        equalize=_or(choices.equalize, preset.equalize),
        rank=choices.rank,
        false_match_rate=choices.false_match_rate,
        regulariser=preset.regulariser if projection == "mnsmc_ratio" else None,
        centre=wants_centre and len(counts) >= fewest_to_centre,
        directions=span_limit(kind, counts),
        cross_validated=kind in ("image", "vector") and _leaves_stages_open(choices),
    )
    length = size[0] * size[1] if size else shape[0]
    if projection != "none":
        recipe = _with_dims(recipe, choices, preset, counts, length)
    return _with_ridge(recipe, choices, preset, length)


def outgrown(trained_subjects: int, trained_samples: int, subjects: int, samples: int) -> bool:
    """Whether a model trained on so many subjects and samples should be trained again for the present gallery.

    Steps are geometric, so all the retraining of a growing gallery costs a constant multiple of the last one.
    """
    crossed = trained_subjects < FEWEST_SUBJECTS_TO_LEARN <= subjects
    more_subjects = subjects >= max(1.2 * trained_subjects, trained_subjects + 2)
    return crossed or more_subjects or samples >= max(1.4 * trained_samples, trained_samples + 4)


def enough_to_learn(projection: Projection, counts: Ints, fewest_samples: int = Preset.fewest_samples) -> bool:
    """Whether a projection learned from these subjects would also serve those enrolled later."""
    teachers = counts[counts > 1] if projection in SUPERVISED else counts
    return len(teachers) >= FEWEST_SUBJECTS_TO_LEARN and int(teachers.sum()) >= fewest_samples


def span_limit(kind: Kind, counts: Ints) -> int:
    """The most directions that a subject's span may have, so that a large subject does not swallow the small ones."""
    limit = max(FEWEST_DIRECTIONS, int(np.quantile(counts, SMALL_SUBJECTS, method="lower")))
    relies_on_prior = len(counts) < FEWEST_SUBJECTS_TO_LEARN and kind not in ("image", "vector")
    return min(limit, MOST_DIRECTIONS_OF_PRIOR) if relies_on_prior else limit


def _or(choice: T | None, default: T) -> T:
    return default if choice is None else choice


def _leaves_stages_open(choices: Choices) -> bool:
    framing = Choices(size=choices.size, equalize=choices.equalize, false_match_rate=choices.false_match_rate)
    return choices == framing


def _usual_representation(method: Method, kind: Kind) -> Representation:
    if method == "nomr":
        return "nom"
    return "texture" if method == "auto" and kind != "vector" else "pixels"


def _preset(method: Method, kind: Kind, representation: Representation) -> Preset:
    is_face, is_knuckle = kind in face_texture.PRESETS, kind == "knuckle"
    if method == "auto" and is_face:
        preset = face_texture.PRESETS[kind]
    elif method == "auto":
        preset = KNUCKLE_PRESET if is_knuckle else Preset(None, "none", "nn", centre=kind == "image")
    elif is_knuckle:
        preset = Preset((110, 55), "mnsmc", "lrc", neighbors=10, equalize=True)
    else:
        preset = Preset((32, 32) if is_face else None, "mnsmc", "lrc")
    if is_face and representation != "pixels":
        preset = replace(preset, size=(84, 96) if representation == "nom" else face_texture.PRESETS[kind].size)
    return replace(preset, projection="none", classifier="nn", equalize=False) if method == "nomr" else preset


def _size_like(shape: tuple[int, ...]) -> tuple[int, int]:
    height, width = shape[:2]
    scale = min(1.0, math.sqrt(IMAGE_AREA / (height * width)))
    width, height = (min(max(round(side * scale), SHORTEST_TEXTURE_SIDE), LONGEST_SIDE) for side in (width, height))
    return width, height


def _projection(choices: Choices, preset: Preset, counts: Ints) -> Projection:
    projection = _or(choices.projection, preset.projection)
    insisted = choices.projection is not None
    if projection in SUPERVISED and counts.max() < 2 and (insisted or choices.method == "mnsmc"):
        raise NotEnoughSamples(
            f"The projection '{projection}' needs a subject with two or more samples, and each has one. "
            "Enrol more, or use the method 'auto' or 'nomr', which need only one."
        )
    if projection in SUPERVISED and insisted and len(counts) < 2:
        raise NotEnoughSamples(
            f"The projection '{projection}' needs two or more subjects. Enrol more, or leave it out."
        )
    if projection == "none" and (choices.dims or choices.pca_dims):
        raise InvalidRequest("dims and pca_dims need a projection, and it is 'none'. Choose one, or leave them out.")
    if projection == "mnsmc_ratio" and preset.whole_blocks and choices.representation in (None, "texture"):
        # Whitening keeps every direction and learns from lone samples too.
        return projection if insisted or len(counts) >= FEWEST_SUBJECTS_TO_LEARN else "none"
    return projection if insisted or enough_to_learn(projection, counts, preset.fewest_samples) else "none"


def _with_dims(recipe: Recipe, choices: Choices, preset: Preset, counts: Ints, length: int) -> Recipe:
    most = min(int(counts.sum()), MOST_DIMS if recipe.representation == "texture" else length)
    if preset.whole_blocks and recipe.representation == "texture":
        most = preset.pca_dims if recipe.projection == "mnsmc_ratio" else min(most, preset.pca_dims)
        preset = replace(preset, dims=min(preset.dims, max(BLOCK_BUDGET // int(counts.sum()), FEWEST_BLOCK_DIMS)))
    pca_dims = min(_or(choices.pca_dims, max(preset.pca_dims, choices.dims or 0)), most)
    dims = min(_or(choices.dims, preset.dims), pca_dims)
    if recipe.projection == "lda":
        dims = min(dims, len(counts) - 1)
        pca_dims = min(pca_dims, max(int(counts.sum()) - len(counts), dims))
    neighbors = min(_or(choices.neighbors, preset.neighbors), len(counts) - 1)
    return replace(
        recipe, pca_dims=pca_dims, dims=dims, neighbors=neighbors if recipe.projection in NEIGHBORLY else None
    )


def _with_ridge(recipe: Recipe, choices: Choices, preset: Preset, length: int) -> Recipe:
    # A span of about as many samples as dimensions is everything, and only the ridge form tells subjects apart.
    crowded = 2 * recipe.directions > (recipe.dims or length)
    classifier = recipe.classifier
    if choices.classifier is None and classifier == "lrc" and (crowded or choices.ridge):
        classifier = "rrc"
    usual = {"rrc": preset.ridge or RRC_RIDGE, "crc": CRC_RIDGE}.get(classifier)
    if usual is None and recipe.projection in NEIGHBORLY and 2 * recipe.directions > (recipe.pca_dims or length):
        usual = RRC_RIDGE
    return replace(recipe, classifier=classifier, ridge=_or(choices.ridge, usual))


def _check_values(choices: Choices) -> None:
    if str(choices.projection) == "nomr":
        raise InvalidRequest('NOMR is a method, not a projection. Send "method": "nomr".')
    words = {"method": Method, "representation": Representation, "projection": Projection, "classifier": Classifier}
    for field, literal in words.items():
        if getattr(choices, field) not in (None, *get_args(literal)):
            raise InvalidRequest(f"{field} must be one of {', '.join(get_args(literal))}.")
    ranges = {
        "pca_dims": (1, MOST_DIMS),
        "dims": (1, MOST_DIMS),
        "neighbors": (1, MOST_NEIGHBORS),
        "rank": (1, LONGEST_SIDE),
        "ridge": (0, MOST_RIDGE),
    }
    for field, (least, most) in ranges.items():
        value = getattr(choices, field)
        if value is not None and not least <= value <= most:
            raise InvalidRequest(f"{field} must be from {least} to {most:g}, not {value}.")
    if not 0 < choices.false_match_rate <= 1:
        raise InvalidRequest(f"false_match_rate must be above 0 and at most 1, not {choices.false_match_rate}.")
    if choices.dims and choices.pca_dims and choices.dims > choices.pca_dims:
        raise InvalidRequest(f"dims ({choices.dims}) cannot exceed pca_dims ({choices.pca_dims}). Lower dims.")


def _check_representation(
    choices: Choices, kind: Kind, representation: Representation, size: tuple[int, int] | None
) -> None:
    if choices.rank is not None and representation != "nom":
        raise InvalidRequest("rank belongs to the representation 'nom'. Use the method 'nomr', or leave rank out.")
    if size is None:
        if representation != "pixels":
            raise InvalidRequest(
                f"'{representation}' needs pictures, and this is a {kind} gallery. Use 'auto' or 'mnsmc'."
            )
        if choices.size is not None or choices.equalize:
            raise InvalidRequest("size and equalize apply to pictures, and this is a vector gallery. Leave them out.")
        return
    shortest = SHORTEST_TEXTURE_SIDE if representation == "texture" else SHORTEST_SIDE
    if len(size) != 2 or min(size) < shortest or max(size) > LONGEST_SIDE:
        raise InvalidRequest(f"size is [width, height], each from {shortest} to {LONGEST_SIDE} for '{representation}'.")
    if choices.rank is not None and choices.rank > min(size):
        raise InvalidRequest(f"rank ({choices.rank}) cannot exceed the shorter side of size ({min(size)}). Lower it.")
