"""NOMR: a picture's nearest orthogonal matrix."""

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs
from nearspan.core.prior import Prior
from nearspan.features.feature import PictureFeature
from nearspan.features.reconstruction import as_grey

RANK_TOLERANCE = 1e-6
# A NOM's values cluster around zero; this many standard deviations reach black or white.
NOM_CONTRAST = 3.0
MID_GREY = 127.5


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


class NearestOrthogonal(PictureFeature, name="nom"):
    """The picture with every singular value set to one."""

    has_rank = True

    @property
    def prior(self) -> Prior:
        """Fitted at 84 × 96. The few directions that all faces share count for more, the fewer there are in all."""
        scale = 84 / min(*self.size, self.framing.rank or self.size[0])
        return fitted.NOM._replace(**{name: scale * getattr(fitted.NOM, name) for name in ("spread", "rise", "lead")})

    def describe(self, inputs: Inputs) -> Floats:
        return nearest_orthogonal(inputs, self.framing.rank)

    def picture_of(self, probe: Inputs) -> Inputs:
        """With zero as mid grey."""
        nom = nearest_orthogonal(probe[None].astype(np.float32), self.framing.rank).reshape(probe.shape)
        return as_grey(MID_GREY * (1 + nom / (NOM_CONTRAST * float(nom.std()) or 1)))
