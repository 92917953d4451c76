"""A close look at one place. One window of a cascade is a rough guess, but the mean of all that pass is steady."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearspan.faces.cascades.classifiers import FACE, LEFT_EYE, RIGHT_EYE, SECOND_FACE, Cascade
from nearspan.faces.face import Face, turning
from nearspan.faces.registration import cut

FACE_ROLLS = (-24, -12, 0, 12, 24)
FACE_SIZES = tuple(1.12**step for step in range(-2, 3))
FACE_REACH = 4  # pixels of the cascade's window, each way
FACE_PIXELS = 30
# Measured on LFW and on ORL in scenes: ties, ears and lettering seldom get more, and a plain face gets 50.
FEWEST_VOTES, VOTES_PER_HALVING, SURE_VOTES = 5, 3, 24
WITHOUT_EYES, WITH_EYES = 0.45, 1.3  # what the votes are worth: clouds have no eyes, but sunglasses hide them too
LEAST_SHARE = 0.15  # of the votes needed, from each cascade each time

# In faces' sizes, from the face's centre: where the cascades' eye windows lie on average.
EYE_ACROSS, EYE_DOWN = 0.186, -0.145
EYE_SIZES = (0.21, 0.235, 0.26, 0.29)
EYE_REACH = 10
EYE_PIXELS = 96
EYE_SIGMAS = (0.08, 0.05, 0.04)
SURE_EYE_VOTES = 3
EYE_DOUBT = 0.3  # votes for an eye being where it is expected
# A turned head has its eyes closer together without being smaller, so they only partly decide the size.
EYES_SHARE_OF_SIZE = 0.5


def confirmed(grey: Image.Image, guess: Face) -> Face | None:
    """The face near a guess, levelled by its eyes, if two cascades agree that there is one."""
    # A picture has room for many more small faces than large ones, and so for more small mistakes.
    needed = FEWEST_VOTES + VOTES_PER_HALVING * math.log2(max(max(grey.size) / guess.size / 2, 1))
    face, counts = guess, []
    for cascade in (FACE, SECOND_FACE, FACE, SECOND_FACE):
        patch = Patch(grey, face, FACE_PIXELS, margin=2.4)
        votes = patch.votes(cascade, (0, 0), product(FACE_SIZES, FACE_ROLLS), FACE_REACH)
        counts.append(len(votes))
        if len(votes) < needed * LEAST_SHARE:
            return None
        # The earlier votes have their mean at the face itself.
        x, y, growth, roll = ((votes - (0, 0, 1, 0)).sum(0) / sum(counts)).tolist()
        face = face.adjusted(x, y, 1 + growth, roll)
        if len(counts) == 2 and sum(counts) >= SURE_VOTES:
            break
    evidence = 2 * sum(counts) / len(counts)
    if evidence * WITH_EYES < needed:
        return None
    face, eyes_seen = _by_the_eyes(grey, face)
    evidence *= WITHOUT_EYES + (WITH_EYES - WITHOUT_EYES) * eyes_seen
    return replace(face, confidence=min(evidence / SURE_VOTES, 1.0)) if evidence >= needed else None


def _by_the_eyes(grey: Image.Image, face: Face) -> tuple[Face, float]:
    """The face moved so that its eyes are level and in their usual places, and how well they were seen, up to 1."""
    patch = Patch(grey, face, EYE_PIXELS, margin=1.1)
    (left, left_seen), (right, right_seen) = (_eye(patch, np.array([side * EYE_ACROSS, EYE_DOWN])) for side in (-1, 1))
    across, down = right - left
    roll = math.degrees(math.atan2(down, across))
    size = (math.hypot(across, down) / (2 * EYE_ACROSS)) ** EYES_SHARE_OF_SIZE
    x, y = ((left + right) / 2 - turning(roll) @ (0, EYE_DOWN * size)).tolist()
    return face.adjusted(x, y, size, roll), (left_seen + right_seen) / 2


class Patch:
    """A face cut out once, to be looked at in many ways. Places in it are as `Face.adjusted` takes them."""

    def __init__(self, grey: Image.Image, face: Face, face_pixels: int, margin: float) -> None:
        self._pixels, self._unit = cut(grey, face, face_pixels, round(margin * face_pixels)), face_pixels

    def votes(
        self, cascade: Cascade, centre: Iterable[float], poses: Iterable[tuple[float, float]], reach: int
    ) -> NDArray[np.float64]:
        """Each window (x, y, size, roll) that passes, of those in these poses (size, roll) around a centre."""
        import cv2

        side, middle, votes = cascade.window + 2 * reach, np.array([*centre]), [np.empty((0, 4))]
        for size, roll in poses:
            turn = turning(roll) * size / cascade.window
            origin = (middle - turn.sum(1) * (side - 1) / 2) * self._unit + (len(self._pixels) - 1) / 2
            warp, flags = np.column_stack([turn * self._unit, origin]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            view = cv2.warpAffine(self._pixels, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            hits = cascade.hits(view)
            if len(hits):
                votes.append(np.hstack([(hits - side / 2) @ turn.T + middle, np.full(hits.shape, (size, roll))]))
        return np.concatenate(votes)


def _eye(patch: Patch, expected: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """The densest cluster of votes near where an eye is expected, by mean shift. A hidden eye stays where expected."""
    poses = [(size, 0.0) for size in EYE_SIZES]
    votes = [patch.votes(cascade, expected, poses, EYE_REACH)[:, :2] for cascade in (LEFT_EYE, RIGHT_EYE)]
    offsets, centre = np.concatenate(votes) - expected, np.zeros(2)
    for sigma in EYE_SIGMAS:
        weights = np.exp(-0.5 * np.square((offsets - centre) / sigma).sum(1))
        centre = weights @ offsets / (weights.sum() + EYE_DOUBT)
    return expected + centre, min(float(weights.sum()) / SURE_EYE_VOTES, 1.0)
