"""Finding faces with YuNet: scan a reduced picture for candidates, then look closely at each.

A scan costs as much as it has pixels, and places landmarks only roughly. The close look sees every face level, at one
size and with its contrast restored, so its confidence and landmarks hardly depend on the photo around it.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from nearspan.faces.exposure import brightened, middle
from nearspan.faces.face import Face
from nearspan.faces.networks import scans
from nearspan.faces.networks.scans import CANDIDATE, SCANNED_FACE, seen_from
from nearspan.faces.networks.yunet import YuNet
from nearspan.faces.pyramid import Views
from nearspan.faces.quality import SMALLEST_JUDGEABLE
from nearspan.faces.registration import cut

FEWEST_SCANNED, USUAL_SCANNED, MOST_SCANNED = 160 * 160, 960 * 544, 2560 * 1632  # pixels in a scan
TURNED_SCANNED = 320 * 256
FINER, WORTH_A_SCAN = 2, 1.1  # by how much each scan is finer than the last: at most, and at least
CROWDED = 1.5  # Faces within this factor of the smallest that a scan can see suggest smaller ones.

LEAST_CLOSE_FACE, CLOSE_FACE, CLOSE_SIDE = 42, 56, 96  # pixels
# YuNet sees only part of a head's lean, so a close look is repeated until it changes less than this.
SETTLED_SHIFT, SETTLED_ROLL = 0.1, 5  # in faces' sizes, and degrees
MOST_LOOKS = 6
CROPPED_FACE = 0.85  # of a crop's longer side

# Confidences. In LFW a close look gives upright faces 0.88 to 0.95, or from 0.81 in a mask. It gives faces on their
# sides up to 0.81, and faces on their heads up to 0.9.
LIKELY, USUAL_CONFIDENCE, SURE, RIGHT_WAY_UP = 0.5, 0.75, 0.85, 0.907
TURNED = 0.88  # what a face needs once turned, to replace one that was found as it lay
PROMISING = 0.25  # what a second glance must give
CLEAR_LEAD = 0.02  # Two looks at one face differ by less.


@dataclass(frozen=True)
class Scales:
    """The scale of a photo's first scan, and the finest that later ones may have."""

    first: float
    always: float
    nameable: float  # at which it sees every face that is large enough to be named
    in_doubt: float
    in_crowd: float

    @classmethod
    def of(cls, size: tuple[int, int], min_face: float | None) -> Self:
        areas = FEWEST_SCANNED, USUAL_SCANNED, MOST_SCANNED
        fewest, usual, most = (min(math.sqrt(area / math.prod(size)), 1) for area in areas)
        wanted = min(max(SCANNED_FACE / (min_face or SMALLEST_JUDGEABLE), fewest), most)
        first = min(wanted, usual)
        return cls(first, *[wanted] * 4) if min_face else cls(first, first, wanted, max(wanted, usual), most)


class NetworkDetector:
    """Finds faces at any roll and up to profile, with their landmarks."""

    searched_side = 960
    detailed_face = 64
    quick_cuts = True
    glanced_face, glanced_across = SCANNED_FACE, 40

    def __init__(self, network: YuNet) -> None:
        self.network = network

    def find(self, views: Views, min_face: float | None, min_confidence: float | None) -> list[Face]:
        search = Search(self, views, USUAL_CONFIDENCE if min_confidence is None else min_confidence)
        scales = Scales.of(views.size, min_face)
        hints = search.scan(scale := scales.first)
        # Most pictures without a sure face show nobody, and a look at their hints settles that.
        is_promising = bool(search.sure_turns or search.follow(hints))
        if is_promising and 0 not in search.sure_turns:
            search.scan_turned(scale)
        while WORTH_A_SCAN * scale < (finest := search.finest_needed(scale, scales, is_promising)):
            search.scan(scale := min(scale * FINER, finest))
        return [face.within(*views.size) for face in search.faces]

    def glance(self, pixels: NDArray[np.uint8]) -> list[Face]:
        return scans.scan(self.network, pixels).candidates

    def near(self, image: Image.Image, guess: Face, min_confidence: float = LIKELY) -> Face | None:
        """The face where one is expected, the right way up as the guess has it."""
        face = self._look(image, guess)
        for _ in range(MOST_LOOKS - 1):
            if face is None or _settled(guess, face):
                break
            guess, face = face, self._look(image, face)
        return face if face and face.confidence >= min_confidence else None

    def filling(self, pixels: NDArray[np.uint8]) -> Face | None:
        """The face in a tight crop."""
        # Repeating the edge of a face that is cut off would draw streaks, which hide it from the network.
        margin, (height, width) = max(pixels.shape[:2]), pixels.shape[:2]
        padded = ImageOps.expand(
            Image.fromarray(pixels), margin, (round(pixels.mean()),) * (3 if pixels.ndim == 3 else 1)
        )
        guess = Face(margin + width / 2, margin + height / 2, CROPPED_FACE * margin)
        face = self._look(padded, guess)
        # A face that overflows its crop is seen best at first sight: from further back, it has no head around it.
        if face and face.size < guess.size:
            face = self.near(padded, face) or face
        return face.moved(1, -margin, -margin) if face and face.confidence >= LIKELY else None

    def confirmed(self, image: Image.Image, guess: Face, min_confidence: float) -> Face | None:
        """The face where one is expected, whichever way up it is."""
        face = self.near(image, guess, 0)
        upright = face.confidence if face else 0
        both = (guess.confidence + upright) / 2  # Repeated looks can talk themselves into a face that lies on its side.
        if both < RIGHT_WAY_UP and max(guess.confidence, upright) >= LIKELY:
            start, turns = face or guess, (180,) if min(both, upright) >= SURE else (90, 180, 270)
            looks = (self._look(image, replace(start, roll=start.roll + turn)) for turn in turns)
            best = max(filter(None, looks), key=lambda look: look.confidence, default=None)
            if best and best.confidence >= max(USUAL_CONFIDENCE, upright - CLEAR_LEAD):
                least = max(TURNED, upright + CLEAR_LEAD) if upright >= USUAL_CONFIDENCE else SURE
                face = self.near(image, best, least) or face
        return face if face and face.confidence >= min_confidence else None

    def _look(self, image: Image.Image, guess: Face) -> Face | None:
        patch = cut(image, guess, CLOSE_FACE, CLOSE_SIDE, quick=True)
        found = self.network.detect(brightened(patch, middle(patch)), CANDIDATE)
        faces = (seen_from(guess, face, patch.shape, guess.size / CLOSE_FACE) for face in found)
        return next((face for face in faces if guess.covers(face)), None)


class Search:
    """The faces found so far in one photo."""

    def __init__(self, detector: NetworkDetector, views: Views, min_confidence: float) -> None:
        self.faces: list[Face] = []
        self._detector, self._views, self._min_confidence = detector, views, min_confidence

    @property
    def sure_turns(self) -> set[int]:
        """The quarter turns after which a face that is sure stands upright."""
        return {_turns(face) for face in self.faces if face.confidence >= SURE}

    def finest_needed(self, scale: float, scales: Scales, is_promising: bool) -> float:
        """How far to go on after a scan at this scale. Faces that it barely saw suggest smaller ones."""
        barely_seen = sum(face.size * scale < CROWDED * SCANNED_FACE for face in self.faces)
        if barely_seen > 1:
            return scales.in_crowd
        if barely_seen or (is_promising and not self.faces):
            return scales.in_doubt
        return scales.always if self.faces else scales.nameable

    def scan(self, scale: float) -> list[Face]:
        """Find the upright faces, and give the hints of others."""
        pixels, scale = reduced(self._views, scale)
        candidates, hints = scans.scan(self._detector.network, pixels, thorough=len(self.faces) > 1)
        self._sift(candidates, scale, self._min_confidence)
        return [hint.moved(1 / scale) for hint in hints]

    def follow(self, hints: list[Face]) -> bool:
        """Look at these places from closer, and every way up. Says whether any may hold a face."""
        likely = self._promising(hints, turns=4)
        self._try([guess for guess in likely if _turns(guess) == 0], self._min_confidence)
        return bool(likely or self.faces)

    def scan_turned(self, scale: float) -> None:
        """Look for faces on their sides or their heads, until it is clear which way up the photo is."""
        pixels, scale = reduced(self._views, min(scale, math.sqrt(TURNED_SCANNED / math.prod(self._views.size))))
        for turns in self.sure_turns or (1, 3, 2):
            least = max(self._min_confidence, TURNED if self.faces else SURE)
            self._sift(scans.scan_turned(self._detector.network, pixels, turns), scale, least)
            if turns in self.sure_turns:
                return

    def _sift(self, candidates: list[Face], scale: float, min_confidence: float) -> None:
        """Try a scan's candidates. Doubtful ones must first pass a second glance, which costs far less than a look."""
        guesses = [candidate.moved(1 / scale) for candidate in candidates]
        self._try([guess for guess in guesses if guess.confidence >= LIKELY], min_confidence)
        doubtful = [guess for guess in guesses if guess.confidence < LIKELY and not self._is_known(guess)]
        self._try(self._promising(doubtful), min_confidence)

    def _promising(self, places: list[Face], turns: int = 1) -> list[Face]:
        picture = self._views.picture
        placed = [place.moved(picture.scale) for place in places]
        seen = scans.second_glance(self._detector.network, picture.image, placed, turns)
        return [face.moved(1 / picture.scale) for face in seen if face.confidence >= PROMISING]

    def _is_known(self, guess: Face) -> bool:
        return any(face.confidence >= SURE and face.covers(guess) for face in self.faces)

    def _try(self, guesses: list[Face], min_confidence: float) -> None:
        """Keep those that are new faces. Of two in one place the first stays, unless the other is surer."""
        for guess in guesses:
            if not self._is_known(guess) and (found := self._confirmed(guess, min_confidence)):
                rivals = [face for face in self.faces if face.covers(found) or found.covers(face)]
                if all(found.confidence > face.confidence + CLEAR_LEAD for face in rivals):
                    self.faces = [*(face for face in self.faces if face not in rivals), found]

    def _confirmed(self, guess: Face, min_confidence: float) -> Face | None:
        # Decoding a JPEG again costs more than all the scans did, so a doubtful face must first pass as it is.
        coarse = guess.size * self._views.picture.scale < LEAST_CLOSE_FACE and self._views.picture.scale < 1
        if coarse and guess.confidence < LIKELY and not self._detector.near(*self._views.showing(guess, 0), PROMISING):
            return None
        image, placed = self._views.showing(guess, LEAST_CLOSE_FACE)
        right_way_up = _turns(guess) in self.sure_turns
        found = (self._detector.near if right_way_up else self._detector.confirmed)(image, placed, min_confidence)
        return found and found.moved(guess.size / placed.size)


def reduced(views: Views, scale: float) -> tuple[NDArray[np.uint8], float]:
    """The photo's pixels at about this scale, and the scale that they have."""
    import cv2

    picture = views.at(scale)
    size = [max(round(side * scale), 1) for side in views.size]
    image = picture.image
    # Interpolating averages two pixels each way, so whatever lies beyond that is averaged first.
    if (factor := math.ceil(picture.scale / scale / 2 - 0.01)) > 1:
        image = image.reduce(factor)
    pixels = np.asarray(image)
    if list(image.size) != size:
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)
    return pixels, max(size) / max(views.size)


def _turns(face: Face) -> int:
    """The quarter turns after which a face stands upright."""
    return round(face.roll / 90) % 4


def _settled(before: Face, after: Face) -> bool:
    shift = math.hypot(after.x - before.x, after.y - before.y, after.size - before.size)
    return shift < SETTLED_SHIFT * after.size and abs(math.remainder(after.roll - before.roll, 360)) < SETTLED_ROLL
