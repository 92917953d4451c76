"""Following faces through a video, so that each passage before the camera is asked about once."""

import math

import numpy as np

from nearspan.comparison.groups import pair_margin
from nearspan.faces.finder import FaceFinder
from nearspan.faces.flaws import is_poor
from nearspan.faces.opencv import require_opencv
from nearspan.faces.quality import SMALLEST_JUDGEABLE
from nearspan.video.area import WHOLE, Area
from nearspan.video.frame import Frame, Outline, differs
from nearspan.video.frame_search import FrameSearch
from nearspan.video.orientation import Orientation
from nearspan.video.portraits import Portraits
from nearspan.video.track_samples import TrackSample
from nearspan.video.tracks import Track, TrackedPassage

# In seconds.
LOOK_EVERY = 0.11  # Frames in between need not be given to the tracker.
SCAN_EVERY, STILL_SCAN_EVERY = 0.22, 2.0  # for new faces, while the picture changes and while it does not
LONGEST_GAP = 1.5  # A face that is hidden or turned away for longer has left.
UNBROKEN = 0.3  # Nobody can take another's place in less.
LONGEST_SILENCE = 5.0  # between frames, or twice the last interval, after which everybody has left

NEW_FACE, SURE_FACE = 0.75, 0.9  # confidences: to start a track, and to count although a next look missed it
GOOD = 0.3  # a sample's quality
REACH, UNBROKEN_REACH, FIXED_REACH = 1.5, 0.6, 0.3  # in faces' sizes, from where a face is expected
# Correlations of thumbnails. Different people in LFW and ORL reach 0.64 at most, and about 1% reach the second.
UNCHANGED, ALIKE = 0.68, 0.55
NOT_UNLIKE = 0.35  # In simulated night video, 9 in 10 pairs of different people stay below it.
RETURN_MARGIN = 0.76  # From a pair's 1% to 0.1%: in a queue, each newcomer is compared with those who have just left.


class Tracker:
    """Give it a video's frames in order, and it gives back each passage.

    A passage is given when its face has left. With `patience` it is given sooner, once a good view has not been
    bettered for so many seconds, and is continued when the face has left. `min_face` is in the frames' pixels.
    """

    def __init__(
        self, finder: FaceFinder, min_face: int | None = None, patience: float | None = None, zone: Area = WHOLE
    ) -> None:
        require_opencv(cascades=finder.networks is None)
        self._finder, self._min_face, self._patience, self._zone = finder, min_face, patience, zone
        self._tracks: list[Track] = []
        self._orientation, self._portraits = Orientation(), Portraits()
        self._looked = self._scanned = -math.inf
        self._interval = 0.0
        self._scanned_outline: Outline | None = None

    def see(self, frame: Frame) -> list[TrackedPassage]:
        """Look at the next frame, and return the passages that are now due."""
        passages, backdrop = self.wait(frame.seconds), self._scanned_outline
        search = self._search(frame, self._orientation.turns)
        followed = [track for track in self._tracks if track.last.seconds == self._looked]
        for track in followed:
            search.look(track.expected(frame.seconds))
        if self._scan_is_due(search, lost=len(search.samples) < len(followed)):
            search.scan()
            upright = self._orientation.best(search, lambda turns: self._scan(frame, turns))
            if upright is not search:
                search, backdrop, self._tracks, self._portraits = upright, None, [], Portraits()
            self._scanned, self._scanned_outline = frame.seconds, search.frame.outline
            self._portraits.forget_departed(search.frame)
        smallest = self._min_face or SMALLEST_JUDGEABLE
        for sample in self._assign(search.samples):
            if sample.face.confidence >= NEW_FACE and sample.face.size >= smallest:
                self._tracks.append(Track(sample, backdrop))
        for track in self._tracks:
            if track.last.seconds == frame.seconds:
                self._portraits.mark(track, search.frame)
        self._interval = frame.seconds - self._looked if self._looked > -math.inf else 0
        self._looked = frame.seconds
        return (
            passages + self._end(frame.seconds - LONGEST_GAP) + [t.passage() for t in self._tracks if self._is_ripe(t)]
        )

    def wait(self, seconds: float) -> list[TrackedPassage]:
        """Let time pass with no frame, and return the passages of the faces that have left by then."""
        if seconds - self._looked > max(LONGEST_SILENCE, 2 * self._interval):
            return self._end(math.inf)
        return []

    def finish(self) -> list[TrackedPassage]:
        """The passages of the faces that are still in view."""
        return self._end(math.inf)

    def _end(self, unseen_since: float) -> list[TrackedPassage]:
        ended = [track for track in self._tracks if track.last.seconds < unseen_since]
        self._tracks = [track for track in self._tracks if track not in ended]
        return [track.passage() for track in ended if self._counts(track)]

    def _counts(self, track: Track) -> bool:
        if track.given:
            return track.last.seconds > track.given.last_seen
        is_real = track.looks > 1 or track.last.face.confidence >= SURE_FACE or self._interval > LONGEST_GAP / 3
        return is_real and not track.is_portrait

    def _is_ripe(self, track: Track) -> bool:
        if self._patience is None or track.given or track.is_portrait:
            return False
        return track.last.seconds - track.improved >= self._patience and track.best[0].quality >= GOOD

    def _search(self, frame: Frame, turns: int) -> FrameSearch:
        return FrameSearch(self._finder, frame.turned(turns), self._zone.turned(turns), self._min_face)

    def _scan(self, frame: Frame, turns: int) -> FrameSearch:
        (search := self._search(frame, turns)).scan()
        return search

    def _scan_is_due(self, search: FrameSearch, lost: bool) -> bool:
        elapsed, before = search.frame.seconds - self._scanned, self._scanned_outline
        if lost or before is None or elapsed >= STILL_SCAN_EVERY:
            return True
        return elapsed >= SCAN_EVERY and differs(before, search.frame.outline, search.zone)

    def _assign(self, samples: list[TrackSample]) -> list[TrackSample]:
        """Give samples to their tracks, and return the rest. The encoder sees only faces that changed or came back."""
        tracks, samples = list(self._tracks), list(samples)
        for margin_of in (
            (_unchanged, self._one_person, self._unbroken) if self._finder.networks else (_unchanged, _alike)
        ):
            pairs = [
                (margin_of(one, sample), one, sample) for one in tracks for sample in samples if _may_be(one, sample)
            ]
            for margin, track, sample in sorted(pairs, key=lambda pair: -pair[0]):
                if margin >= 0 and track in tracks and sample in samples:
                    track.add(sample)
                    tracks.remove(track)
                    samples.remove(sample)
        return samples

    def _one_person(self, track: Track, sample: TrackSample) -> float:
        networks = self._finder.networks
        assert networks
        bar = 0 if self._is_followed(track, sample) else RETURN_MARGIN
        margin = pair_margin(sample.analysis, track.best[0].analysis, networks) - bar
        return margin if margin >= 0 else pair_margin(sample.analysis, track.last.analysis, networks) - bar

    def _unbroken(self, track: Track, sample: TrackSample) -> float:
        """The encoder cannot vouch for a poor face, as at night. One that never left need only look alike."""
        networks, embeddings = self._finder.networks, (sample.analysis.embedding, track.last.analysis.embedding)
        assert networks
        if not (self._is_followed(track, sample) and any(is_poor(np.asarray(one), networks) for one in embeddings)):
            return -1.0
        return max(earlier.correlation(sample) for earlier in (track.last, *track.best)) - NOT_UNLIKE

    def _is_followed(self, track: Track, sample: TrackSample) -> bool:
        return sample.seconds - track.last.seconds < UNBROKEN and track.distance(sample) < UNBROKEN_REACH


def _may_be(track: Track, sample: TrackSample) -> bool:
    """A portrait's track must not pass to the person whom it shows."""
    return not track.is_fixed or track.distance(sample) < FIXED_REACH


def _unchanged(track: Track, sample: TrackSample) -> float:
    return _correlation(track, sample) - UNCHANGED


def _alike(track: Track, sample: TrackSample) -> float:
    return _correlation(track, sample) - ALIKE


def _correlation(track: Track, sample: TrackSample) -> float:
    return track.last.correlation(sample) if track.distance(sample) < REACH else -1.0
