"""MediaPipe Hands (Zhang et al. 2020): one network finds palms, and another each hand's landmarks."""

import numpy as np

from nearspan.core.arrays import Floats
from nearspan.hands.frames import Frame, Pixels
from nearspan.hands.hand import Hand
from nearspan.networks.litert import LiteSession
from nearspan.networks.sessions import NetworkFile

DETECTOR_SIDE, LANDMARKS_SIDE = 192, 224
GRIDS = (24, 2), (12, 6)  # the detector's cells along a side, and its anchors in each
# MediaPipe's own step from a palm to its hand's square, in palms' sizes: towards the fingers, and the side.
HAND_SHIFT, HAND_SIDE = 0.5, 2.6
# The detector's views of a picture, as its longer side turned and stretched. It misses a hand that fills its view, so
# the first leaves a margin. The second is tried only where that shows no hand.
VIEWS = 1.3, -1.0
SURE_PALM, FAINT_PALM = 0.4, 0.03
SURE_HAND, LEAST_HAND = 0.95, 0.7
SAME_PALM = 0.5  # in palms' sizes, between centres
MOST_HANDS = 8


def _anchors(cells: int, each: int) -> Floats:
    centres = (np.arange(cells) + 0.5) * DETECTOR_SIDE / cells
    return np.repeat((centres + 1j * centres[:, None]).ravel(), each)


ANCHORS = np.concatenate([_anchors(*grid) for grid in GRIDS])


class HandNetworks:
    def __init__(self, detector: NetworkFile, landmarks: NetworkFile) -> None:
        self.detector, self.landmarks = LiteSession(detector), LiteSession(landmarks)

    def find(self, picture: Pixels, most: int | None = None) -> list[Hand]:
        """The hands in an RGB picture, the largest first."""
        import cv2

        height, width = picture.shape[:2]
        small, scale = picture, 1.0
        while max(small.shape) > 1.5 * DETECTOR_SIDE and min(small.shape[:2]) > 1:  # Halving is OpenCV's quickest.
            small, scale = np.asarray(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)), scale / 2
        hands: list[Hand] = []
        for view in VIEWS:
            whole = Frame(complex(width, height) / 2, view * max(width, height))
            for frame, is_sure in self._palms(small, whole.scaled(scale)):
                hand = self._confirmed(picture, frame.scaled(1 / scale), is_sure)
                if hand and all(abs(hand.centre - other.centre) > other.finger_length / 2 for other in hands):
                    hands.append(hand)
                if len(hands) == most:
                    break
            if hands:
                break
        return hands

    def _palms(self, picture: Pixels, view: Frame) -> list[tuple[Frame, bool]]:
        """The square of each sure palm's hand, the largest first. Where there is none, that of the likeliest."""
        boxes, logits = self.detector.run(_batch(view.cut(picture, DETECTOR_SIDE, DETECTOR_SIDE)))
        scores = 1 / (1 + np.exp(-logits.ravel().clip(-30, 30)))
        is_sure = bool(scores.max() >= SURE_PALM)
        kept = np.flatnonzero(scores >= FAINT_PALM)
        boxes, scores = boxes[0, kept], scores[kept]
        # A row is the box's centre, its size, and seven points. We take the wrist and the middle finger's base.
        points = boxes[:, [0, 4, 8]] + 1j * boxes[:, [1, 5, 9]] + ANCHORS[kept, None]
        sizes, frames = np.maximum(boxes[:, 2], 1), list[Frame]()
        while len(frames) < MOST_HANDS and scores.max(initial=0) >= (SURE_PALM if frames else FAINT_PALM):
            best = scores.argmax()
            same = np.abs(points[:, 0] - points[best, 0]) < SAME_PALM * sizes[best]
            weights = scores * same * (scores > scores[best] / 2)
            centre, wrist, finger = view.placed(np.average(points, 0, weights), DETECTOR_SIDE, DETECTOR_SIDE)
            size = np.average(sizes, 0, weights) * abs(view.across) / DETECTOR_SIDE
            up = size * np.exp(1j * np.angle(finger - wrist))
            frames.append(Frame(centre + HAND_SHIFT * up, 1j * HAND_SIDE * up))
            scores[same] = 0
        return [(frame, is_sure) for frame in sorted(frames, key=lambda frame: -abs(frame.across))]

    def _confirmed(self, picture: Pixels, frame: Frame, is_sure: bool) -> Hand | None:
        """Where either network has doubts, the hand must be seen again in the square that its own landmarks give."""
        hand = self._hand_in(picture, frame)
        if hand.confidence < LEAST_HAND:
            return None
        if is_sure and hand.confidence >= SURE_HAND:
            return hand
        hand = self._hand_in(picture, hand.frame)
        return hand if hand.confidence >= (LEAST_HAND if is_sure else SURE_HAND) else None

    def _hand_in(self, picture: Pixels, frame: Frame) -> Hand:
        points, presence, rightness, _ = self.landmarks.run(_batch(frame.cut(picture, LANDMARKS_SIDE, LANDMARKS_SIDE)))
        x, y, _ = points.reshape(-1, 3).T.astype(np.float64)
        return Hand(frame.placed(x + 1j * y, LANDMARKS_SIDE, LANDMARKS_SIDE), presence.item(), 2 * rightness.item() - 1)


def _batch(pixels: Pixels) -> Floats:
    return np.multiply(pixels[None], 1 / 255, dtype=np.float32)
