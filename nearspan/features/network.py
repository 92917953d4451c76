"""A face network's embedding."""

import sys

import numpy as np

from nearspan.core.arrays import Floats, Inputs
from nearspan.features.feature import Feature
from nearspan.samples.regions import Region

# A subject's mean has more of the blur than any one of their samples.
BLUR_MARGIN = 1.2


class Embedding(Feature, name="network"):
    """The networks are run when a region is analysed, and their result is kept with the sample: see `analysing`.

    Its last value is the face's blur, which a probe has with the opposite sign. So what blur adds to the cosine of two
    blurred faces is taken off again.
    """

    probes_differ = True
    described_at_once = sys.maxsize

    def prepare(self, region: Region) -> Inputs:
        assert region.analysis and region.analysis.embedding is not None
        return np.append(region.analysis.embedding, np.float32(BLUR_MARGIN * region.analysis.blur))

    def describe(self, inputs: Inputs) -> Floats:
        return inputs

    def probes(self, inputs: Inputs) -> Floats:
        probes = self.samples(inputs).copy()
        probes[..., -1] *= -1
        return probes
