"""Pictures that show what a method made of a probe."""

import numpy as np

from nearspan.arrays import Inputs
from nearspan.features.representations import nearest_orthogonal

# A NOM's values cluster around zero; this many standard deviations reach black or white.
NOM_CONTRAST = 3.0
MID_GREY = 127.5


def reconstruction(probe: Inputs, samples: Inputs) -> Inputs:
    """The mixture of a subject's uint8 pictures that comes nearest to the probe (Chen et al. 2012, eq. 7)."""
    columns = samples.reshape(len(samples), -1).T.astype(np.float64)
    weights = np.linalg.lstsq(columns, probe.ravel().astype(np.float64))[0]
    return _grey((columns @ weights).reshape(probe.shape))


def nom_picture(probe: Inputs, rank: int | None = None) -> Inputs:
    """The probe's nearest orthogonal matrix as a uint8 picture, with zero as mid grey."""
    nom = nearest_orthogonal(probe[None].astype(np.float32), rank).reshape(probe.shape)
    return _grey(MID_GREY * (1 + nom / (NOM_CONTRAST * float(nom.std()) or 1)))


def _grey(values: Inputs) -> Inputs:
    return values.round().clip(0, 255).astype(np.uint8)
