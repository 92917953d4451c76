"""Values as they come: a picture's pixels, or the caller's own vectors."""

import sys

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs
from nearspan.core.prior import Prior
from nearspan.features.feature import Feature, PictureFeature

SAFE_MAGNITUDES = (1e-10, 1e15)


class Pixels(PictureFeature, name="pixels"):
    described_at_once = sys.maxsize

    @property
    def prior(self) -> Prior:
        return fitted.PIXELS

    def describe(self, inputs: Inputs) -> Floats:
        return inputs


class Vectors(Feature):
    """The caller's vectors, brought within the range whose squares float32 can hold."""

    described_at_once = sys.maxsize

    def describe(self, inputs: Inputs) -> Floats:
        x = inputs.astype(np.float32, copy=False)
        peaks = np.abs(x).max(-1, keepdims=True)
        safe = peaks.clip(*SAFE_MAGNITUDES)
        return x if np.array_equal(peaks, safe) else x / np.where(peaks > 0, peaks, 1) * safe
