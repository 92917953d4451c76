"""A face network's embedding."""

import sys

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, records
from nearspan.core.prior import Prior
from nearspan.features.feature import Feature
from nearspan.samples.regions import Region


class Embedding(Feature, name="network"):
    """An input is a record of "embedding" and "flaws". Both are made once, when a region is analysed."""

    described_at_once = sys.maxsize

    @property
    def prior(self) -> Prior:
        return fitted.ENCODER

    def prepare(self, region: Region) -> Inputs:
        assert region.analysis and region.analysis.embedding is not None
        return records(embedding=region.analysis.embedding[None], flaws=np.array([region.analysis.flaws], "f"))[0]

    def describe(self, inputs: Inputs) -> Floats:
        return inputs["embedding"]

    def flaws(self, inputs: Inputs) -> Floats:
        return inputs["flaws"]
