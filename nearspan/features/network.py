"""A face network's embedding."""

import sys

from nearspan.arrays import Floats, Inputs
from nearspan.features.feature import Feature
from nearspan.regions import Region


class Embedding(Feature, name="network"):
    """The networks are run when a region is analysed, and their result is kept with the sample: see `analysing`."""

    described_at_once = sys.maxsize

    def prepare(self, region: Region) -> Inputs:
        assert region.analysis and region.analysis.embedding is not None
        return region.analysis.embedding

    def describe(self, inputs: Inputs) -> Floats:
        return inputs
