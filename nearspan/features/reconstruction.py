"""Pictures that show what a classifier made of a probe."""

import numpy as np

from nearspan.core.arrays import Inputs


def reconstruction(probe: Inputs, samples: Inputs) -> Inputs:
    """The mixture of a subject's uint8 pictures that comes nearest to the probe (Chen et al. 2012, eq. 7)."""
    columns = samples.reshape(len(samples), -1).T.astype(np.float64)
    weights = np.linalg.lstsq(columns, probe.ravel().astype(np.float64))[0]
    return as_grey((columns @ weights).reshape(probe.shape))


def as_grey(values: Inputs) -> Inputs:
    return values.round().clip(0, 255).astype(np.uint8)
