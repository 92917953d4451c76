"""From a caller's choices to the complete recipe for one gallery, or the reason why they cannot work."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar, get_args

import numpy as np

from nearspan.classifiers import Classifier
from nearspan.classifiers.subspaces import RRC_RIDGE
from nearspan.core.arrays import Ints
from nearspan.core.recipe import (
    FEWEST_DIRECTIONS,
    FEWEST_SUBJECTS_TO_LEARN,
    MOST_DIMS,
    Choices,
    ImpostorCosines,
    Method,
    Preset,
    Recipe,
    Size,
)
from nearspan.errors import InvalidRequest, NotEnoughSamples
from nearspan.faces import NOMINAL_LANDMARKS, Networks
from nearspan.faces.registration import REGION_SIDE
from nearspan.features import Embedding, Feature, Texture
from nearspan.projections import NoProjection, Projection
from nearspan.recipes.kinds import MODALITIES, Modality
from nearspan.samples.regions import LARGEST_SIDE, Shape

T = TypeVar("T")

RANGES = {
    "pca_dims": (1, MOST_DIMS),
    "dims": (1, MOST_DIMS),
    "neighbors": (1, 1000),
    "rank": (1, LARGEST_SIDE),
    "ridge": (0, 1000.0),
}
# Samples × dims for each block of a face, which holds the index near 2 GB up to 150,000 samples.
BLOCK_BUDGET, FEWEST_BLOCK_DIMS = 5_000_000, 32
IMAGE_AREA = 48 * 48
# Centred on the mean of 10 to 20 knuckles, a 1% threshold named 1.6% of strangers on average and 8% at worst, against
# 0.3% on average uncentred.
FEWEST_SUBJECTS_TO_CENTRE = 40
MOST_DIRECTIONS_OF_PRIOR = 10
SMALL_SUBJECTS = 0.3  # the quantile of the subjects' sizes that limits every span


def resolve(choices: Choices, modality: Modality, shape: Shape, counts: Ints) -> Recipe:
    """Complete `choices` for a gallery of regions of this shape, whose subjects have so many samples each.

    Dimensions that the gallery cannot fill are lowered.
    """
    check_values(choices)
    counts = np.asarray(counts)[np.asarray(counts) > 0]
    if not len(counts):
        raise NotEnoughSamples("The gallery has no samples. Enrol at least one, then train.")
    representation = _or(choices.representation, modality.usual_representation(choices))
    recipe = _one_matcher(choices, representation, modality, shape, counts)
    if choices.leaves_stages_open and (second := modality.second_matcher(representation)):
        other = replace(choices, size=None, equalize=None)
        return replace(recipe, fused_with=_one_matcher(other, second, modality, shape, counts))
    return recipe


def _one_matcher(choices: Choices, representation: str, modality: Modality, shape: Shape, counts: Ints) -> Recipe:
    feature = modality.feature_named(representation)
    preset = modality.preset(choices.method, representation, int(counts.sum()))
    networks = modality.networks_for(choices)
    if feature is Embedding:
        networks = modality.finder.require_networks("The representation 'network'")
    size = _size(choices, feature, representation, preset, shape)
    projection = _projection(choices, preset, counts)
    fewest_to_centre = FEWEST_SUBJECTS_TO_LEARN if projection.projects else FEWEST_SUBJECTS_TO_CENTRE
    recipe = Recipe(
        kind=modality.kind,
        method=choices.method,
        representation=representation,
        projection=projection.name,
        classifier=_or(choices.classifier, preset.classifier),
        size=size,
        equalize=_or(choices.equalize, preset.equalize),
        rank=choices.rank,
        false_match_rate=choices.false_match_rate,
        regulariser=preset.regulariser if projection.whitens else None,
        centre=_or(preset.centre, projection.needs_centring) and len(counts) >= fewest_to_centre,
        cross_validated=not modality.has_known_content and choices.leaves_stages_open,
        networks=networks.fingerprint if networks else None,
        encoder_figures=ImpostorCosines(*networks.strangers) if networks and feature is Embedding else None,
    )
    recipe = with_span_limit(recipe, counts)

    def length() -> int:
        """Of what the feature takes. Few recipes of embeddings depend on it, and finding it may load the encoder."""
        return math.prod(size) if size else _embedding_length(networks) if networks else shape[0]

    if projection.projects:
        recipe = _with_dims(recipe, choices, preset, counts, feature.most_dims(length()))
    return _with_ridge(recipe, choices, preset, length)


def with_span_limit(recipe: Recipe, counts: Ints) -> Recipe:
    """Limit the directions of a subject's span, so that a large subject does not swallow the small ones."""
    limit = max(FEWEST_DIRECTIONS, int(np.quantile(counts, SMALL_SUBJECTS, method="lower")))
    relies_on_prior = len(counts) < FEWEST_SUBJECTS_TO_LEARN and MODALITIES[recipe.kind].has_known_content
    return replace(recipe, directions=min(limit, MOST_DIRECTIONS_OF_PRIOR) if relies_on_prior else limit)


def check_values(choices: Choices) -> None:
    """Refuse what no gallery could be trained with."""
    if choices.projection == "nomr":
        raise InvalidRequest('NOMR is a method, not a projection. Send "method": "nomr".')
    if choices.method not in get_args(Method):
        raise InvalidRequest(f"method must be one of {', '.join(get_args(Method))}.")
    for stage in (Feature, Projection, Classifier):
        if (name := getattr(choices, stage.field)) is not None:
            stage.named(name)
    for field, (least, most) in RANGES.items():
        value = getattr(choices, field)
        if value is not None and not least <= value <= most:
            raise InvalidRequest(f"{field} must be from {least} to {most:g}, not {value}.")
    check_rate(choices.false_match_rate)
    if choices.dims and choices.pca_dims and choices.dims > choices.pca_dims:
        raise InvalidRequest(f"dims ({choices.dims}) cannot exceed pca_dims ({choices.pca_dims}). Lower dims.")


def check_rate(false_match_rate: float) -> None:
    if not 0 < false_match_rate <= 1:
        raise InvalidRequest(f"false_match_rate must be above 0 and at most 1, not {false_match_rate}.")


def _or(choice: T | None, default: T) -> T:
    return default if choice is None else choice


@lru_cache(maxsize=4)
def _embedding_length(networks: Networks) -> int:
    if networks.figures and networks.figures.mean_embedding:
        return len(networks.figures.mean_embedding)
    return len(networks.encoder.embed(np.zeros((REGION_SIDE, REGION_SIDE), np.uint8), NOMINAL_LANDMARKS))


def _size(choices: Choices, feature: type[Feature], name: str, preset: Preset, shape: Shape) -> Size | None:
    if choices.rank is not None and not feature.has_rank:
        raise InvalidRequest("rank belongs to the representation 'nom'. Use the method 'nomr', or leave rank out.")
    if not feature.is_framed:
        if choices.size is not None or choices.equalize:
            raise InvalidRequest("size and equalize apply to pictures, not to vectors or embeddings. Leave them out.")
        return None
    size = _or(choices.size, preset.size or _size_like(shape))
    if len(size) != 2 or min(size) < feature.shortest_side or max(size) > LARGEST_SIDE:
        raise InvalidRequest(
            f"size is [width, height], each from {feature.shortest_side} to {LARGEST_SIDE} for '{name}'."
        )
    if choices.rank is not None and choices.rank > min(size):
        raise InvalidRequest(f"rank ({choices.rank}) cannot exceed the shorter side of size ({min(size)}). Lower it.")
    return size[0], size[1]


def _size_like(shape: Shape) -> Size:
    height, width = shape[:2]
    scale = min(1.0, math.sqrt(IMAGE_AREA / (height * width)))
    width, height = (min(max(round(side * scale), Texture.shortest_side), LARGEST_SIDE) for side in (width, height))
    return width, height


def _projection(choices: Choices, preset: Preset, counts: Ints) -> type[Projection]:
    """The one that was asked for. A preset's is skipped where the gallery is too small for it."""
    projection, insisted = Projection.named(_or(choices.projection, preset.projection)), choices.projection is not None
    if projection.is_supervised and counts.max() < 2 and (insisted or choices.method == projection.name):
        raise NotEnoughSamples(
            f"The projection '{projection.name}' needs a subject with two or more samples, and each has one. "
            "Enrol more, or use the method 'auto' or 'nomr', which need only one."
        )
    if projection.is_supervised and insisted and len(counts) < 2:
        raise NotEnoughSamples(
            f"The projection '{projection.name}' needs two or more subjects. Enrol more, or leave it out."
        )
    if not projection.projects and (choices.dims or choices.pca_dims):
        raise InvalidRequest("dims and pca_dims need a projection, and it is 'none'. Choose one, or leave them out.")
    if projection.whitens and preset.whole_blocks:
        # Whitening keeps every direction and learns from lone samples too.
        has_enough = len(counts) >= FEWEST_SUBJECTS_TO_LEARN
    else:
        has_enough = projection.has_enough(counts, preset.fewest_samples)
    return projection if insisted or has_enough else NoProjection


def _with_dims(recipe: Recipe, choices: Choices, preset: Preset, counts: Ints, longest: int) -> Recipe:
    projection, samples = Projection.named(recipe.projection), int(counts.sum())
    most, usual_dims = min(samples, longest), preset.dims
    if preset.whole_blocks:
        most = preset.pca_dims if projection.whitens else min(most, preset.pca_dims)
        usual_dims = min(usual_dims, max(BLOCK_BUDGET // samples, FEWEST_BLOCK_DIMS))
    pca_dims = min(_or(choices.pca_dims, max(preset.pca_dims, choices.dims or 0)), most)
    pca_dims, dims = projection.fitted_dims(
        pca_dims, min(_or(choices.dims, usual_dims), pca_dims), len(counts), samples
    )
    neighbors = min(_or(choices.neighbors, preset.neighbors), len(counts) - 1)
    return replace(recipe, pca_dims=pca_dims, dims=dims, neighbors=neighbors if projection.uses_neighbors else None)


def _with_ridge(recipe: Recipe, choices: Choices, preset: Preset, length: Callable[[], int]) -> Recipe:
    def crowds(dims: int | None) -> bool:
        """A span of about as many samples as dimensions is everything, and only a ridge tells subjects apart."""
        return 2 * recipe.directions > (dims or length())

    classifier = Classifier.named(recipe.classifier)
    if choices.classifier is None and classifier.ridge_form and (choices.ridge or crowds(recipe.dims)):
        classifier = Classifier.named(classifier.ridge_form)
    usual, rebuilds = classifier.usual_ridge(preset.ridge), Projection.named(recipe.projection).uses_neighbors
    if usual is None and rebuilds and crowds(recipe.pca_dims):
        usual = RRC_RIDGE
    return replace(recipe, classifier=classifier.name, ridge=_or(choices.ridge, usual))
