"""Pixels, the nearest orthogonal matrix, and the choice between them and the textures."""

from functools import lru_cache

import numpy as np

from nearspan.arrays import Floats, Inputs, chunks
from nearspan.domain import Kind
from nearspan.features import face_texture
from nearspan.features.descriptor import Descriptor, Prior
from nearspan.features.oriented_texture import IMAGE_LAYOUT, KNUCKLE_LAYOUT, OrientedTexture
from nearspan.recipes import Recipe

RANK_TOLERANCE = 1e-6
SAFE_MAGNITUDES = (1e-10, 1e15)
DESCRIBED_AT_ONCE = 8  # filter responses of so few pictures stay in the processor's cache


def nearest_orthogonal(images: Floats, rank: int | None = None) -> Floats:
    """Return U Vᵀ for each image in an (n, height, width) stack (Zhang et al. 2015, eq. 4).

    `rank` keeps only the leading directions.
    """
    if images.shape[1] < images.shape[2]:
        return nearest_orthogonal(images.mT, rank).mT
    # U Vᵀ = A V S⁻¹ Vᵀ, and V and S come from the small symmetric AᵀA in half the time of an SVD.
    exact = images.astype(np.float64)
    energy, v = np.linalg.eigh(exact.mT @ exact)
    # Directions that carry no energy are arbitrary, and would differ between equal pictures.
    keep = energy > energy[:, -1:] * RANK_TOLERANCE**2
    if rank is not None:
        keep[:, :-rank] = False
    inverse = keep / np.sqrt(np.where(keep, energy, 1))
    return (exact @ (v * inverse[:, None]) @ v.mT).astype(np.float32)


class Pixels(Descriptor):
    """A picture's values as they come."""

    def samples(self, inputs: Inputs) -> Floats:
        return inputs.reshape(len(inputs), 1, 1, -1).astype(np.float32, copy=False)


class Vectors(Pixels):
    """The caller's vectors, brought within the range whose squares float32 can hold."""

    def samples(self, inputs: Inputs) -> Floats:
        x = super().samples(inputs)
        peaks = np.abs(x).max(-1, keepdims=True)
        safe = peaks.clip(*SAFE_MAGNITUDES)
        return x if np.array_equal(peaks, safe) else x / np.where(peaks > 0, peaks, 1) * safe


class NearestOrthogonal(Descriptor):
    """The picture with every singular value set to one."""

    def __init__(self, width: int, height: int, rank: int | None) -> None:
        self._rank = rank
        # Measured at 84 × 96 on Yale B, ORL, sketches and knuckles. The few directions that all faces share count
        # for more, the fewer there are in all.
        scale = 84 / min(width, height, rank or width)
        self.prior = Prior(mean=0.05 * scale, spread=0.018 * scale, crowding=0.012 * scale, own_share=0.5)

    def samples(self, inputs: Inputs) -> Floats:
        return nearest_orthogonal(inputs, self._rank).reshape(len(inputs), 1, 1, -1)


def descriptor_for(recipe: Recipe) -> Descriptor:
    """The recipe's representation."""
    if recipe.size is None:
        return Vectors()
    if recipe.representation == "pixels":
        return Pixels()
    if recipe.representation == "nom":
        return NearestOrthogonal(*recipe.size, recipe.rank)
    return _texture(recipe.kind, *recipe.size)


@lru_cache(maxsize=16)
def _texture(kind: Kind, width: int, height: int) -> Descriptor:
    """Shared between models, since a filter bank is larger than a small gallery's index and never changes."""
    if kind in face_texture.PRESETS:
        return face_texture.FaceTexture(kind, width, height)
    return OrientedTexture(KNUCKLE_LAYOUT if kind == "knuckle" else IMAGE_LAYOUT, width, height)


def describe_probes(descriptor: Descriptor, inputs: Inputs) -> Floats:
    """The features of probes: float32 (n, views, blocks, length)."""
    return np.concatenate([descriptor.probes(inputs[part]) for part in chunks(len(inputs), DESCRIBED_AT_ONCE)])


def describe(descriptor: Descriptor, inputs: Inputs) -> Floats:
    """The features of any number of samples: float32 (n, copies, blocks, length)."""
    if isinstance(descriptor, Pixels):
        return descriptor.samples(inputs)
    features = np.empty((len(inputs), *descriptor.samples(inputs[:1]).shape[1:]), np.float32)
    for part in chunks(len(inputs), DESCRIBED_AT_ONCE):
        features[part] = descriptor.samples(inputs[part])
    return features
