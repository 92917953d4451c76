"""MediaPipe Hands (Zhang et al. 2020): one network finds palms, and another each hand's landmarks."""

from collections.abc import Iterator

import numpy as np

from nearspan.hands.frames import Frame, Pixels
from nearspan.hands.hand import Hand
from nearspan.hands.palms import SIDE, Palm, PalmDetector, as_batch
from nearspan.networks.compiled import Compiled
from nearspan.networks.network_file import NetworkFile

LANDMARKS_SIDE = 224
# A glance at half the size takes a quarter of the time. It is trusted where it shows only hands whose squares take
# this share of the picture's longer side.
GLANCED_HAND = 0.5
# The closer looks at a picture, as its longer side turned and stretched. The detector misses a hand that fills its
# view, so the first leaves a margin.
VIEWS = 1.3, -1.0
SURE_HAND, LEAST_HAND = 0.95, 0.7


class HandNetworks:
    def __init__(self, detector: NetworkFile, landmarks: NetworkFile) -> None:
        self.files = detector, landmarks
        self._glance, self._detector = PalmDetector(detector, reduction=2), PalmDetector(detector)
        self._landmarks = Compiled(landmarks)

    def find(self, picture: Pixels, most: int | None = None) -> list[Hand]:
        """The hands in an RGB picture, the largest first."""
        hands: list[Hand] = []
        for palms in self._looks(picture):
            for palm in sorted(palms, key=lambda palm: -abs(palm.frame.across)):
                hand = self._confirmed(picture, palm)
                if hand and all(abs(hand.centre - other.centre) > other.finger_length / 2 for other in hands):
                    hands.append(hand)
                if len(hands) == most:
                    break
            if hands:
                break
        return hands

    def _looks(self, picture: Pixels) -> Iterator[list[Palm]]:
        """The palms to try, by one look after another: the sure ones, or else the likeliest."""
        import cv2

        height, width = picture.shape[:2]
        small, scale, centre, side = picture, 1.0, complex(width, height) / 2, max(width, height)
        while max(small.shape) > 1.5 * SIDE and min(small.shape[:2]) > 1:  # Halving is OpenCV's quickest.
            small, scale = np.asarray(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)), scale / 2

        def look(detector: PalmDetector, view: float) -> list[Palm]:
            palms = detector.find(small, Frame(centre, view * side).scaled(scale))
            return [Palm(palm.frame.scaled(1 / scale), palm.score) for palm in palms]

        glanced = look(self._glance, 1)
        large = [palm for palm in glanced if palm.is_sure and abs(palm.frame.across) >= GLANCED_HAND * side]
        if all(any(palm.is_part_of(one) for one in large) for palm in glanced):
            yield large
        for view in VIEWS:
            palms = look(self._detector, view)
            yield [palm for palm in palms if palm.is_sure] or palms[:1]

    def _confirmed(self, picture: Pixels, palm: Palm) -> Hand | None:
        """Where either network has doubts, the hand must be seen again in the square that its own landmarks give."""
        hand = self._hand_in(picture, palm.frame)
        if hand.confidence < LEAST_HAND:
            return None
        if palm.is_sure and hand.confidence >= SURE_HAND:
            return hand
        hand = self._hand_in(picture, hand.frame)
        return hand if hand.confidence >= (LEAST_HAND if palm.is_sure else SURE_HAND) else None

    def _hand_in(self, picture: Pixels, frame: Frame) -> Hand:
        side = LANDMARKS_SIDE
        points, presence, rightness, _ = self._landmarks.run(as_batch(frame.cut(picture, side, side, smooth=False)))
        x, y, _ = points.reshape(-1, 3).T.astype(np.float64)
        return Hand(frame.placed(x + 1j * y, side, side), presence.item(), 2 * rightness.item() - 1)
