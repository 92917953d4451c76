"""Following faces through a video, so that each passage before the camera is asked about once."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearspan.comparison.groups import pair_margin
from nearspan.faces.face import Face
from nearspan.faces.finder import FaceFinder
from nearspan.faces.opencv import require_opencv
from nearspan.faces.quality import SMALLEST_JUDGEABLE
from nearspan.video.frame import Frame
from nearspan.video.track_samples import Shot

# In seconds.
LOOK_EVERY = 0.11  # Frames in between need not be given to the tracker.
SCAN_EVERY, STILL_SCAN_EVERY = 0.22, 2.0  # for new faces, while the picture changes and while it does not
LONGEST_GAP = 1.5  # A face that is hidden or turned away for longer has left.
SHOTS_APART = 0.3

STILL = 8  # levels by which no cell of a frame's outline may change
NEW_FACE, SURE_FACE = 0.75, 0.9  # confidences: to start a track, and to count after a single look
BEST_SHOTS = 3
IMPROVED, GOOD = 1.1, 0.3  # of a shot's quality
REACH = 1.5  # in faces' sizes, from where a face is expected
# Correlations of thumbnails. Different people in LFW and ORL reach 0.64 at most, and about 1% reach the second.
UNCHANGED, ALIKE = 0.68, 0.55


@dataclass(frozen=True)
class Passage:
    """One person's time in view. The times are the frames' `seconds`."""

    first_seen: float
    last_seen: float
    pictures: list[NDArray[np.uint8]]
    """The best few views of the head, the best first."""


class Track:
    def __init__(self, shot: Shot) -> None:
        self.first_seen = self.improved = shot.seconds
        self.last, self.best = shot, [shot]
        self.looks, self.reported = 1, False
        self._velocity = (0.0, 0.0)

    def expected(self, seconds: float) -> Face:
        face, elapsed = self.last.face, seconds - self.last.seconds
        return face.moved(1, self._velocity[0] * elapsed, self._velocity[1] * elapsed)

    def distance(self, shot: Shot) -> float:
        """In faces' sizes, from where the face was last seen or is now expected."""
        places = self.last.face, self.expected(shot.seconds)
        return min(math.hypot(shot.face.x - place.x, shot.face.y - place.y) for place in places) / shot.face.size

    def add(self, shot: Shot) -> None:
        elapsed = max(shot.seconds - self.last.seconds, LOOK_EVERY)
        self._velocity = (shot.face.x - self.last.face.x) / elapsed, (shot.face.y - self.last.face.y) / elapsed
        self.last, self.looks = shot, self.looks + 1
        if self.reported:
            return
        if shot.quality > IMPROVED * self.best[0].quality:
            self.improved = shot.seconds
        # Shots of one moment share their blur and their expression, so only the best of them is kept.
        rivals = [kept for kept in self.best if shot.seconds - kept.seconds < SHOTS_APART]
        if all(shot.quality > rival.quality for rival in rivals):
            others = [kept for kept in self.best if kept not in rivals]
            self.best = sorted([*others, shot], key=lambda kept: -kept.quality)[:BEST_SHOTS]

    def report(self) -> Passage:
        self.reported = True
        good = [shot for shot in self.best if shot.quality >= self.best[0].quality / 2]
        return Passage(self.first_seen, self.last.seconds, [shot.picture() for shot in good])


class Tracker:
    """Give it a video's frames in order, and it gives back each passage once.

    A passage is given when its face has left. With `patience` it is given sooner: once a good view has not been
    bettered for so many seconds. `min_face` is in the frames' pixels.
    """

    def __init__(self, finder: FaceFinder, min_face: int | None = None, patience: float | None = None) -> None:
        require_opencv(cascades=finder.networks is None)
        self._finder, self._min_face, self._patience = finder, min_face, patience
        self._tracks: list[Track] = []
        self._looked = self._scanned = -math.inf
        self._scanned_outline: NDArray[np.int16] | None = None

    def see(self, frame: Frame) -> list[Passage]:
        """Look at the next frame, and return the passages that are now due."""
        passages = self.wait(frame.seconds)
        followed = [track for track in self._tracks if track.last.seconds == self._looked]
        shots: list[Shot] = []
        for track in followed:
            shots += self._confirmed(frame, track.expected(frame.seconds), shots)
        if self._scan_is_due(frame, lost=len(shots) < len(followed)):
            for guess in self._scan(frame):
                shots += self._confirmed(frame, guess, shots)
        self._assign(shots)
        self._looked = frame.seconds
        return passages + [track.report() for track in self._tracks if self._is_ripe(track)]

    def wait(self, seconds: float) -> list[Passage]:
        """Let time pass with no frame, and return the passages of the faces that have left by then."""
        ended = [track for track in self._tracks if seconds - track.last.seconds > LONGEST_GAP]
        self._tracks = [track for track in self._tracks if track not in ended]
        real = (track for track in ended if track.looks > 1 or track.last.face.confidence >= SURE_FACE)
        return [track.report() for track in real if not track.reported]

    def finish(self) -> list[Passage]:
        """The passages of the faces that are still in view."""
        return self.wait(math.inf)

    def _is_ripe(self, track: Track) -> bool:
        if self._patience is None or track.reported:
            return False
        return track.last.seconds - track.improved >= self._patience and track.best[0].quality >= GOOD

    def _scan_is_due(self, frame: Frame, lost: bool) -> bool:
        elapsed = frame.seconds - self._scanned
        if elapsed < SCAN_EVERY and not lost:
            return False
        outline, before = frame.outline(), self._scanned_outline
        if not lost and elapsed < STILL_SCAN_EVERY and before is not None and np.abs(outline - before).max() < STILL:
            return False
        self._scanned, self._scanned_outline = frame.seconds, outline
        return True

    def _scan(self, frame: Frame) -> list[Face]:
        detector = self._finder.detector
        smallest = self._min_face or max(SMALLEST_JUDGEABLE, max(frame.size) / detector.glanced_across)
        pixels = frame.reduced(min(detector.glanced_face / smallest, 1))
        return [guess.moved(max(frame.size) / max(pixels.shape[:2])) for guess in detector.glance(pixels)]

    def _confirmed(self, frame: Frame, guess: Face, found: list[Shot]) -> list[Shot]:
        """The face near a guess, if there is one and it has not been found already."""
        if any(shot.face.covers(guess) for shot in found):
            return []
        surroundings, left, top = frame.around(guess)
        placed = self._finder.detector.near(surroundings, guess.moved(1, -left, -top))
        if placed is None:
            return []
        face = placed.moved(1, left, top).within(*frame.size)
        if any(shot.face.covers(face) or face.covers(shot.face) for shot in found):
            return []
        return [Shot(self._finder, frame.seconds, face, surroundings, placed)]

    def _assign(self, shots: list[Shot]) -> None:
        """Give each shot to its track. The encoder is asked only about faces that have changed or come back."""
        tracks = list(self._tracks)
        for likeness in (_unchanged, self._one_person if self._finder.networks else _alike):
            pairs = [(likeness(track, shot), track, shot) for track in tracks for shot in shots]
            for margin, track, shot in sorted(pairs, key=lambda pair: -pair[0]):
                if margin >= 0 and track in tracks and shot in shots:
                    track.add(shot)
                    tracks.remove(track)
                    shots.remove(shot)
        smallest = self._min_face or SMALLEST_JUDGEABLE
        self._tracks += [Track(s) for s in shots if s.face.confidence >= NEW_FACE and s.face.size >= smallest]

    def _one_person(self, track: Track, shot: Shot) -> float:
        networks = self._finder.networks
        assert networks
        margin = pair_margin(shot.analysis, track.best[0].analysis, networks)
        return margin if margin >= 0 else pair_margin(shot.analysis, track.last.analysis, networks)


def _unchanged(track: Track, shot: Shot) -> float:
    return _correlation(track, shot) - UNCHANGED


def _alike(track: Track, shot: Shot) -> float:
    return _correlation(track, shot) - ALIKE


def _correlation(track: Track, shot: Shot) -> float:
    return track.last.correlation(shot) if track.distance(shot) < REACH else -1.0
