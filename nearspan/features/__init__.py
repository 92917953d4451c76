"""What is measured in a region: pixels, the nearest orthogonal matrix, texture, or a network's embedding."""

from nearspan.features.feature import Feature, Framing, PictureFeature
from nearspan.features.network import Embedding
from nearspan.features.nom import NearestOrthogonal
from nearspan.features.pixels import Pixels, Vectors
from nearspan.features.texture import Texture

__all__ = [
    "Embedding",
    "Feature",
    "Framing",
    "NearestOrthogonal",
    "PictureFeature",
    "Pixels",
    "Texture",
    "Vectors",
]
