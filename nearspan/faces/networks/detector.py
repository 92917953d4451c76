"""Finding faces with YuNet: scan a reduced picture for candidates, then look closely at each.

A scan costs as much as it has pixels, and places landmarks only roughly. The close look sees every face level, at one
size and with its contrast restored, so its confidence and landmarks hardly depend on the photo around it.
"""

import cmath
import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from nearspan.faces.exposure import brightened, exposed, middle
from nearspan.faces.face import Face
from nearspan.faces.networks.yunet import YuNet
from nearspan.faces.pyramid import Views
from nearspan.faces.quality import SMALLEST_JUDGEABLE
from nearspan.faces.registration import cut

SCANNED_FACE = 16  # pixels: a scan sees nearly every face of this size, and half of those of 12
FEWEST_SCANNED, USUAL_SCANNED, MOST_SCANNED = 160 * 160, 960 * 544, 2560 * 1632  # pixels in a scan
TILE, OVERLAP = 704, 64  # pixels. A face that no tile holds whole was large enough for an earlier scan.
TURNED_SCANNED = 320 * 256
FINER, WORTH_A_SCAN = 2, 1.1  # by how much each scan is finer than the last: at most, and at least
CROWDED = 1.5  # Faces within this factor of the smallest that a scan can see suggest smaller ones.
MOST_CANDIDATES = 1024

LEAST_CLOSE_FACE, CLOSE_FACE, CLOSE_SIDE = 42, 56, 96  # pixels
# YuNet sees only part of a head's lean, so a close look is repeated until it changes less than this.
SETTLED_SHIFT, SETTLED_ROLL = 0.1, 5  # in faces' sizes, and degrees
MOST_LOOKS = 6
CROPPED_FACE = 0.85  # of a crop's longer side

# Confidences. In LFW a close look gives upright faces 0.88 to 0.95, or from 0.81 in a mask. It gives faces on their
# sides up to 0.81, and faces on their heads up to 0.9.
CANDIDATE, LIKELY, USUAL_CONFIDENCE, SURE, RIGHT_WAY_UP = 0.2, 0.5, 0.75, 0.85, 0.907
TURNED = 0.88  # what a face needs once turned, to replace one that was found as it lay
CLEAR_LEAD = 0.02  # Two looks at one face differ by less.


@dataclass(frozen=True)
class Scales:
    """The scale of a photo's first scan, and the finest that later ones may have."""

    first: float
    always: float
    in_doubt: float
    in_crowd: float

    @classmethod
    def of(cls, size: tuple[int, int], min_face: float | None) -> Self:
        areas = FEWEST_SCANNED, USUAL_SCANNED, MOST_SCANNED
        fewest, usual, most = (min(math.sqrt(area / math.prod(size)), 1) for area in areas)
        wanted = min(max(SCANNED_FACE / (min_face or SMALLEST_JUDGEABLE), fewest), most)
        first = min(wanted, usual)
        return cls(first, wanted, wanted, wanted) if min_face else cls(first, first, max(wanted, usual), most)


class NetworkDetector:
    """Finds faces at any roll and up to profile, with their landmarks."""

    searched_side = 960
    detailed_face = 64
    quick_cuts = True
    glanced_face, glanced_across = SCANNED_FACE, 40

    def __init__(self, network: YuNet) -> None:
        self._network = network

    def find(self, views: Views, min_face: float | None, min_confidence: float | None) -> list[Face]:
        search = Search(self, views, USUAL_CONFIDENCE if min_confidence is None else min_confidence)
        scales = Scales.of(views.size, min_face)
        search.scan(scale := scales.first)
        if 0 not in search.sure_turns:
            search.scan_turned(scale)
        while WORTH_A_SCAN * scale < (finest := search.finest_needed(scale, scales)):
            search.scan(scale := min(scale * FINER, finest))
        return [face.within(*views.size) for face in search.faces]

    def glance(self, pixels: NDArray[np.uint8]) -> list[Face]:
        pixels, (height, width) = exposed(pixels), pixels.shape[:2]
        if height * width <= WORTH_A_SCAN * USUAL_SCANNED:
            return self.candidates(pixels)
        # onnxruntime keeps all the memory that a pass has ever needed, so a large picture is scanned in tiles.
        corners = product(
            range(0, max(width - OVERLAP, 1), TILE - OVERLAP), range(0, max(height - OVERLAP, 1), TILE - OVERLAP)
        )
        found = [
            face.moved(1, x, y) for x, y in corners for face in self.candidates(pixels[y : y + TILE, x : x + TILE])
        ]
        return sorted(found, key=lambda face: -face.confidence)[:MOST_CANDIDATES]

    def candidates(self, pixels: NDArray[np.uint8], turns: int = 0) -> list[Face]:
        """What may be faces in a picture, looked at after so many quarter turns anticlockwise."""
        turned = np.ascontiguousarray(np.rot90(pixels, turns))
        found = self._network.detect(turned, CANDIDATE)[:MOST_CANDIDATES]
        whole = Face(pixels.shape[1] / 2, pixels.shape[0] / 2, 1, 90 * turns)
        return [_seen_from(whole, face, turned.shape, 1) for face in found] if turns else found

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
        if (guess.confidence + upright) / 2 < RIGHT_WAY_UP and max(guess.confidence, upright) >= LIKELY:
            start, turns = face or guess, (180,) if upright >= SURE else (90, 180, 270)
            looks = (self._look(image, replace(start, roll=start.roll + turn)) for turn in turns)
            best = max(filter(None, looks), key=lambda look: look.confidence, default=None)
            if best and best.confidence >= max(USUAL_CONFIDENCE, upright - CLEAR_LEAD):
                least = max(TURNED, upright + CLEAR_LEAD) if upright >= USUAL_CONFIDENCE else SURE
                face = self.near(image, best, least) or face
        return face if face and face.confidence >= min_confidence else None

    def _look(self, image: Image.Image, guess: Face) -> Face | None:
        patch = cut(image, guess, CLOSE_FACE, CLOSE_SIDE, quick=True)
        found = self._network.detect(brightened(patch, middle(patch)), CANDIDATE)
        faces = (_seen_from(guess, face, patch.shape, guess.size / CLOSE_FACE) for face in found)
        return next((face for face in faces if guess.covers(face)), None)


class Search:
    """The faces found so far in one photo."""

    def __init__(self, detector: NetworkDetector, views: Views, min_confidence: float) -> None:
        self.faces: list[Face] = []
        self._detector, self._views, self._min_confidence = detector, views, min_confidence

    @property
    def sure_turns(self) -> set[int]:
        """The quarter turns after which a face that is sure stands upright."""
        return {round(face.roll / 90) % 4 for face in self.faces if face.confidence >= SURE}

    def finest_needed(self, scale: float, scales: Scales) -> float:
        """How far to go on after a scan at this scale. Faces that it barely saw suggest smaller ones."""
        barely_seen = sum(face.size * scale < CROWDED * SCANNED_FACE for face in self.faces)
        if barely_seen > 1:
            return scales.in_crowd
        return scales.in_doubt if barely_seen or not self.faces else scales.always

    def scan(self, scale: float) -> None:
        pixels, scale = reduced(self._views, scale)
        self._try(self._detector.glance(pixels), scale, self._min_confidence)

    def scan_turned(self, scale: float) -> None:
        """Look for faces on their sides or their heads, until it is clear which way up the photo is."""
        pixels, scale = reduced(self._views, min(scale, math.sqrt(TURNED_SCANNED / math.prod(self._views.size))))
        pixels = exposed(pixels)
        for turns in self.sure_turns or (1, 3, 2):
            least = max(self._min_confidence, TURNED if self.faces else SURE)
            self._try(self._detector.candidates(pixels, turns), scale, least)
            if turns in self.sure_turns:
                return

    def _try(self, candidates: list[Face], scale: float, min_confidence: float) -> None:
        """Keep the candidates that are new faces. Of two in one place the first stays, unless the other is surer."""
        for guess in (candidate.moved(1 / scale) for candidate in candidates):
            if any(face.confidence >= SURE and face.covers(guess) for face in self.faces):
                continue
            if found := self._confirmed(guess, min_confidence):
                rivals = [face for face in self.faces if face.covers(found) or found.covers(face)]
                if all(found.confidence > face.confidence + CLEAR_LEAD for face in rivals):
                    self.faces = [*(face for face in self.faces if face not in rivals), found]

    def _confirmed(self, guess: Face, min_confidence: float) -> Face | None:
        # Decoding a JPEG again costs as much as the scan did, so a doubtful face must first pass as it is.
        coarse = guess.size * self._views.picture.scale < LEAST_CLOSE_FACE and self._views.picture.scale < 1
        if coarse and guess.confidence < LIKELY and not self._detector.near(*self._views.showing(guess, 0), CANDIDATE):
            return None
        image, placed = self._views.showing(guess, LEAST_CLOSE_FACE)
        right_way_up = round(guess.roll / 90) % 4 in self.sure_turns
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


def _settled(before: Face, after: Face) -> bool:
    shift = math.hypot(after.x - before.x, after.y - before.y, after.size - before.size)
    return shift < SETTLED_SHIFT * after.size and abs(math.remainder(after.roll - before.roll, 360)) < SETTLED_ROLL


def _seen_from(frame: Face, face: Face, shape: tuple[int, ...], step: float) -> Face:
    """A face that was found in a level patch around `frame`, with pixels `step` apart, in the frame's own picture."""
    turn = cmath.rect(1, math.radians(frame.roll))
    place = complex(face.x - shape[1] / 2, face.y - shape[0] / 2) * turn * step + complex(frame.x, frame.y)
    # A box stays along the picture's axes: it moves with the face, and swaps its sides as the face lies down.
    left, top, right, bottom = face.outline
    centre, swapped = complex(left + right, top + bottom) / 2 * turn, (bottom - top - (right - left)) * turn.imag**2
    across, down = (right - left + swapped) / 2, (bottom - top - swapped) / 2
    outline = centre.real - across, centre.imag - down, centre.real + across, centre.imag + down
    roll = (frame.roll + face.roll + 180) % 360 - 180
    return replace(face, x=place.real, y=place.imag, size=face.size * step, roll=roll, outline=outline)
