"""OpenCV's own cascades, lent to one thread at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from cv2 import CascadeClassifier
    from cv2.typing import MatLike


class Cascade:
    """A detector from OpenCV's package. It is read on first use, and any number of threads may call it."""

    def __init__(self, name: str, window: int) -> None:
        self.name = name
        self.window = window
        self._idle: SimpleQueue[CascadeClassifier] = SimpleQueue()

    def hits(self, grey: "MatLike") -> NDArray[np.float64]:
        """The centres (x, y) of the windows that pass, shaped (hits, 2). Windows are two pixels apart."""
        size = self.window, self.window
        with self._borrowed() as classifier:
            boxes = classifier.detectMultiScale(grey, scaleFactor=2, minNeighbors=0, minSize=size, maxSize=size)
        return np.asarray(boxes, float).reshape(-1, 4)[:, :2] + self.window / 2

    @contextmanager
    def _borrowed(self) -> Iterator["CascadeClassifier"]:
        # A classifier keeps the picture that it is scanning, so threads cannot share one.
        try:
            classifier = self._idle.get_nowait()
        except Empty:
            import cv2.data

            classifier = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / f"haarcascade_{self.name}.xml"))
        try:
            yield classifier
        finally:
            self._idle.put(classifier)


FACE = Cascade("frontalface_alt2", 20)
SECOND_FACE = Cascade("frontalface_default", 24)
LEFT_EYE = Cascade("lefteye_2splits", 20)
RIGHT_EYE = Cascade("righteye_2splits", 20)
