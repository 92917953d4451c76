"""OpenCV's two recognisers, called in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.harness.data import Sample, Split
from benchmarks.harness.gallery import percent

Pixels = NDArray[np.uint8]
KNUCKLE_SIZE = (110, 55)


@dataclass(frozen=True)
class Peer:
    title: str
    create: Callable[[], Any]
    equalize: bool = False

    def pixels(self, samples: Sequence[Sample], size: tuple[int, int]) -> list[Any]:
        decoded: list[Any] = [cv2.imdecode(np.frombuffer(s.data, np.uint8), cv2.IMREAD_GRAYSCALE) for s in samples]
        resized = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in decoded]
        return [cv2.equalizeHist(picture) for picture in resized] if self.equalize else resized


class Contest:
    """A peer on one split. The pictures are decoded and resized beforehand, so that is no part of its times."""

    def __init__(self, peer: Peer, split: Split, size: tuple[int, int] = KNUCKLE_SIZE) -> None:
        self.title, self._create, self._truths = peer.title, peer.create, [probe.subject for probe in split.probes]
        self._subjects, self._labels = np.unique([sample.subject for sample in split.enrolled], return_inverse=True)
        self._enrolled, self.probes = peer.pixels(split.enrolled, size), peer.pixels(split.probes, size)

    def train(self) -> None:
        self._model = self._create()
        self._model.train(self._enrolled, self._labels.astype(np.int32))

    def predict(self, probe: Pixels) -> str:
        return str(self._subjects[self._model.predict(probe)[0]])

    def rank1(self) -> float:
        return percent(self.predict(probe) == truth for probe, truth in zip(self.probes, self._truths, strict=True))


LBPH = Peer("OpenCV LBPH, defaults", cv2.face.LBPHFaceRecognizer.create)
# Radius 3, 6 neighbours, a grid of 8×4. Of four settings on 150 second-visit probes of the right index knuckles, it
# was the quicker of the two most accurate.
TUNED_LBPH = Peer("OpenCV LBPH, tuned", partial(cv2.face.LBPHFaceRecognizer.create, 3, 6, 8, 4))
FISHERFACES = Peer("OpenCV Fisherfaces, defaults", cv2.face.FisherFaceRecognizer.create)
TUNED_FISHERFACES = Peer("OpenCV Fisherfaces, equalised", cv2.face.FisherFaceRecognizer.create, equalize=True)
