"""CompCode (Kong and Zhang 2004), the usual baseline for knuckles (Zhang, Zhang, Zhang and Zhu 2010).

Each pixel is coded by which of six oriented Gabor filters finds the darkest line there. Two codes differ by the sum of
the angles between their pixels, at the best of some shifts. In three bits that is a Hamming distance.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import faiss
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from benchmarks.harness.opencv import Peer, Pixels

ORIENTATIONS = 6
# Neighbouring orientations differ in one bit, and perpendicular ones in all three.
BITS = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1], [1, 1, 0], [1, 0, 0]], np.uint8)


class CompCode:
    """With the interface of OpenCV's recognisers. `reach` is the furthest shift (across, along), in steps.

    Of five settings on 283 second-visit probes, these defaults were the quicker of the two most accurate.
    """

    def __init__(self, wavelength: float = 9, step: int = 3, reach: tuple[int, int] = (2, 5)) -> None:
        self.step, self.reach = step, reach
        side, angles = 2 * round(wavelength) + 1, np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
        kernels = [cv2.getGaborKernel((side, side), wavelength / 3.5, angle, wavelength, 0.6, 0) for angle in angles]
        self.kernels = [(kernel - kernel.mean()).astype(np.float32) for kernel in kernels]

    def train(self, pictures: Sequence[Pixels], labels: NDArray[np.int32]) -> None:
        self.templates = np.stack([_packed(self._shifted(picture)[self.reach]) for picture in pictures])
        self.labels = labels

    def predict(self, picture: Pixels) -> tuple[int, int]:
        shifted = _packed(self._shifted(picture))
        distances, nearest = faiss.knn_hamming(shifted.reshape(-1, shifted.shape[-1]), self.templates, 1)
        return int(self.labels[nearest.flat[distances.argmin()]]), int(distances.min())

    def _shifted(self, picture: Pixels) -> NDArray[np.uint8]:
        """The middle of the picture's code at each shift: (shifts across, shifts along, bits, height, width)."""
        responses = [cv2.filter2D(picture, cv2.CV_32F, kernel)[:: self.step, :: self.step] for kernel in self.kernels]
        code = BITS[np.argmin(responses, axis=0)]
        return sliding_window_view(code, np.subtract(code.shape[:2], np.multiply(2, self.reach)).tolist(), (0, 1))


def _packed(codes: NDArray[np.uint8]) -> NDArray[Any]:
    """Each (bits, height, width) as whole 64-bit words."""
    bits = codes.reshape(*codes.shape[:-3], -1)
    return np.packbits(bits[..., : bits.shape[-1] // 64 * 64], axis=-1)


COMPCODE = Peer("CompCode, tuned", CompCode)
