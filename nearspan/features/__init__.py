"""What is measured in a region: pixels, the nearest orthogonal matrix, or texture."""

from nearspan.features.feature import Feature, Framing, PictureFeature, Prior
from nearspan.features.nom import NearestOrthogonal
from nearspan.features.pixels import Pixels, Vectors
from nearspan.features.texture import Texture

__all__ = ["Feature", "Framing", "NearestOrthogonal", "PictureFeature", "Pixels", "Prior", "Texture", "Vectors"]
